package pip

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestCleanKeepsRequirementsAsPeopleWriteThem(t *testing.T) {
	requirements, err := Clean([]string{
		"\ufeffnumpy>=1.26,<3  # arrays\r", "", "# a comment", "attrs==23.1.0 \\", "    --hash=sha256:1f28", "numpy>=1.26,<3",
		"Requests[socks, security] ~= 2.31", `tomli; python_version < "3.11"`, "zope.interface (>=5.0)", "lz4",
	})
	require.NoError(t, err)
	assert.Equal(t, []string{
		"Requests[socks, security] ~= 2.31", "attrs==23.1.0 --hash=sha256:1f28", "lz4", "numpy>=1.26,<3",
		`tomli; python_version < "3.11"`, "zope.interface (>=5.0)",
	}, requirements)
}

func TestCleanRefusesWhatCouldRunCodeOrReadFiles(t *testing.T) {
	for _, line := range []string{
		"-e .", "-r other.txt", "--index-url https://example.com", "--no-binary :all:", ".", "./local", "/etc/passwd", "local.tar.gz",
		"local.whl[extra]", "name==1.zip", "name @ https://example.com/a.whl", "git+https://example.com/a", "name --config-settings a=b",
		"name\n--find-links .", "name\u2028-e .", "${TOKEN}", `name; os_name == "a --no-binary b"`,
	} {
		_, err := Clean([]string{line})
		assert.ErrorIs(t, err, ErrRequirements, line)
	}
}

func checkCleaned(t require.TestingT, file string) {
	requirements, err := Clean([]string{file})
	if err != nil {
		require.ErrorIs(t, err, ErrRequirements)
		return
	}
	for _, line := range requirements {
		require.False(t, strings.ContainsAny(line, "/\\@$\n\r") || line[0] == '-' || line[0] == '.', line)
	}
	again, err := Clean(requirements)
	require.NoError(t, err)
	require.Equal(t, requirements, again)
}

func TestCleanIsSafeAndIdempotent(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "b1", "==1", ">=2", ",", " ", "\n", "\r\n", "\\\n", " #", ";", "-e", "/", "@", "[x]", " --hash=sha256:ab"})
	rapid.Check(t, func(t *rapid.T) { checkCleaned(t, strings.Join(rapid.SliceOfN(piece, 0, 8).Draw(t, "pieces"), "")) })
}

func FuzzClean(f *testing.F) {
	f.Add("numpy>=1 # x\nattrs==1 \\\n --hash=sha256:ab")
	f.Fuzz(func(t *testing.T, file string) { checkCleaned(t, file) })
}

func TestAnUnreachableIndexIsNotTheRequirementsFault(t *testing.T) {
	const missing = "ERROR: No matching distribution found for a"
	assert.ErrorIs(t, failure(missing), ErrRequirements)
	offline := failure("WARNING: Retrying (Retry(total=4)) after connection broken\n" + missing)
	assert.NotErrorIs(t, offline, ErrRequirements)
	assert.ErrorContains(t, offline, "PIP_INDEX_URL")
}
