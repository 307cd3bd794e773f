//go:build long

package languages

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/testing/dockertest"
	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/mesh/meshtest"
)

// lastingHome keeps the sandbox's cache between tests, since the first Go build takes half a minute.
func lastingHome(t *testing.T) config.Values {
	t.Helper()
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	home := t.TempDir()
	shared := filepath.Join(cache, "assay-test", "sandbox")
	require.NoError(t, os.MkdirAll(shared, 0o700))
	require.NoError(t, os.Symlink(shared, filepath.Join(home, "sandbox")))
	return config.Values{"ASSAY_HOME": home}
}

func need(t *testing.T, name string) *language.Language {
	t.Helper()
	described, err := language.Named(name)
	require.NoError(t, err)
	for _, program := range described.Toolchain.Programs {
		testenv.Program(t, program)
	}
	return described
}

// A fixture is one file of testdata.
type fixture struct {
	Program struct {
		Right        string
		IncludesHost string `yaml:"includes_host"`
	}
	Suites []struct {
		Code       string
		EntryPoint string `yaml:"entry_point"`
		Tests      map[string]string
		// A case is accepted if its outcomes are all passes and skips, and otherwise rejected.
		Cases map[string]struct{ Code, Outcomes, Cause, Says string }
	}
}

func files(byPath map[string]string) (all []*corev1.File) {
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		all = append(all, &corev1.File{Path: path, Content: []byte(byPath[path])})
	}
	return all
}

func TestLanguages(t *testing.T) { testLanguages(t, meshtest.Start(t, lastingHome(t))) }

// The engine of tests has no network, so its base image comes with Debian's toolchains.
func TestLanguagesOnDocker(t *testing.T) {
	values := dockertest.ValuesWith(t, "python3", "g++", "golang-go", "default-jdk-headless", "nodejs", "cargo")
	maps.Copy(values, lastingHome(t))
	testLanguages(t, meshtest.Start(t, values))
}

func testLanguages(t *testing.T, system *meshtest.System) {
	client := orchestratorv1.NewCheckServiceClient(system.API())
	for _, name := range slices.DeleteFunc(language.Names(), func(name string) bool { return name == language.Python }) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			described := need(t, name)
			content, err := os.ReadFile("testdata/" + name + ".yaml")
			require.NoError(t, err)
			var f fixture
			require.NoError(t, yaml.Unmarshal(content, &f))
			status, err := orchestratorv1.NewStatusServiceClient(system.API()).GetStatus(t.Context(), &orchestratorv1.GetStatusRequest{Languages: []string{name}, SelfTest: true})
			require.NoError(t, err)
			require.Len(t, status.GetLanguages(), 1, status.GetSandboxProblem())
			require.Empty(t, status.GetLanguages()[0].GetProblem())

			t.Run("program", func(t *testing.T) { testProgram(t, client, described, f) })
			for _, suite := range f.Suites {
				for title, c := range suite.Cases {
					t.Run(title, func(t *testing.T) {
						reply, err := client.Check(t.Context(), &orchestratorv1.CheckRequest{
							Files: files(map[string]string{suite.Code: c.Code}), TestFiles: files(suite.Tests), EntryPoint: suite.EntryPoint,
						})
						require.NoError(t, err)
						execution, verdict := reply.GetExecution(), corev1.Verdict_VERDICT_REJECTED
						if c.Outcomes != "" && !outcome.List(c.Outcomes).HasFailure() {
							verdict = corev1.Verdict_VERDICT_ACCEPTED
						}
						require.Equal(t, verdict, reply.GetVerdict(), "%v", execution.GetDetail())
						assert.Equal(t, outcome.Guarded, reply.GetAssurance())
						assert.Equal(t, cmp.Or(c.Outcomes, execution.GetTests().GetOutcomes()), execution.GetTests().GetOutcomes(), "%v", execution.GetDetail())
						assert.Contains(t, execution.GetCause().String(), c.Cause, "%v", execution.GetDetail())
						assert.Contains(t, fmt.Sprint(execution.GetDetail()), c.Says)
					})
				}
			}
		})
	}
}

func testProgram(t *testing.T, client orchestratorv1.CheckServiceClient, described *language.Language, f fixture) {
	check := func(code string) *orchestratorv1.CheckResponse {
		reply, err := client.Check(t.Context(), &orchestratorv1.CheckRequest{
			Code: code, Language: described.Name, TestFiles: files(map[string]string{"1.in": "1 2", "1.out": "3", "2.in": "2 2", "2.out": "5"}),
		})
		require.NoError(t, err)
		return reply
	}
	reply := check(f.Program.Right)
	assert.Equal(t, "PF", reply.GetExecution().GetTests().GetOutcomes(), "%v", reply.GetExecution().GetDetail())
	assert.Equal(t, outcome.Separate, reply.GetAssurance())

	folder, err := os.MkdirTemp("", "host")
	require.NoError(t, err)
	defer os.RemoveAll(folder)
	host := filepath.Join(folder, "right"+described.Endings[0])
	require.NoError(t, errors.Join(os.Chmod(folder, 0o755), os.WriteFile(host, []byte(f.Program.Right), 0o644)))
	assert.Equal(t, "EE", check(strings.ReplaceAll(f.Program.IncludesHost, "HOST_FILE", host)).GetExecution().GetTests().GetOutcomes())
}
