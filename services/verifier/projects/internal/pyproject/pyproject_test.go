package pyproject

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type files = map[string]string

func open(f files) (*Project, error) {
	return Read(slices.Sorted(maps.Keys(f)), func(name string) string { return f[name] })
}

const withExtras = `[build-system]
[project]
name = "My_App"
dependencies = ["base>=1"]
[project.optional-dependencies]
cli = ["click"]
test = ["my-app[cli]", "mock; os_name == 'posix'"]
docs = ["sphinx"]
[dependency-groups]
lint = ["ruff"]
`

func TestTheTestsDependenciesAreFound(t *testing.T) {
	const always = `python_version > "0"`
	for name, c := range map[string]struct {
		files  files
		wishes Wishes
		want   []string
	}{
		"an extra that names another": {files{"pyproject.toml": withExtras}, Wishes{}, []string{"base>=1", "click; " + always, "mock; (os_name == 'posix') and (" + always + ")"}},
		"the user's choice":           {files{"pyproject.toml": withExtras}, Wishes{Groups: []string{"Lint"}, Requirements: []string{"BASE==2"}}, []string{"ruff", "BASE==2"}},
		"a group, and not dev": {
			files{"pyproject.toml": "[dependency-groups]\ndev = ['tox']\ncore = ['a']\ntests = ['b', {include-group = 'core'}, {include-group = 'tests'}]"}, Wishes{}, []string{"a", "b"},
		},
		"dev for want of better": {files{"requirements-dev.txt": "-r requirements.txt\n-e .\ntox-uv\ncoveralls\na  # why\n", "requirements.txt": "b==1 \\\n  --hash=sha256:00\n"}, Wishes{}, []string{"a", "b==1"}},
		"tox": {
			files{"setup.py": "", "r/t.txt": "d", "tox.ini": "[base]\ndeps = e\n[testenv]\ndeps =\n  a\n# no\n\n  py{39,310}: b\n  lint: c\n  -r{toxinidir}/r/t.txt\n  {[base]deps}\n"},
			Wishes{}, []string{"a", `b; python_version == "3.9" or python_version == "3.10"`, "d", "e"},
		},
		"Poetry": {
			files{"pyproject.toml": "[tool.poetry.dependencies]\npython = '^3.9'\na = '^0.2.1'\n[tool.poetry.group.test.dependencies]\nb = {version = '~1.2', extras = ['x']}\nc = '*'"},
			Wishes{}, []string{"a>=0.2.1,==0.2.*", "b[x]>=1.2,==1.2.*", "c"},
		},
		"plugins that settings give away": {
			files{"setup.cfg": "[tool:pytest]\naddopts = -n auto\n  --cov=x\nasyncio_mode = auto\n"}, Wishes{Pytest: true}, []string{"pytest", "pytest-asyncio", "pytest-cov", "pytest-xdist"},
		},
	} {
		p, err := open(c.files)
		require.NoError(t, err, name)
		needs, err := p.Needs(p.Declared, c.wishes)
		require.NoError(t, err, name)
		assert.ElementsMatch(t, c.want, needs.Requirements, name)
	}
}

func TestWhatCannotBeFetchedIsNamed(t *testing.T) {
	p, err := open(files{
		"requirements.txt": "a\nb @ https://example.com/b.zip\n--index-url https://example.com\n../sibling\n",
		"uv.lock":          "[[package]]\nname = 'a'\nversion = '1'\n[[package]]\nname = 'two'\nversion = '1'\n[[package]]\nname = 'two'\nversion = '2'\n",
	})
	require.NoError(t, err)
	needs, err := p.Needs(p.Declared, Wishes{})
	require.NoError(t, err)
	assert.Equal(t, Needs{
		Requirements: []string{"a"}, Locked: []string{"a==1"}, Skipped: []string{"b @ https://example.com/b.zip", "--index-url https://example.com", "../sibling"},
	}, needs)
	_, err = p.Needs(p.Declared, Wishes{Extras: []string{"nope"}})
	assert.ErrorContains(t, err, `no extra "nope"`)
}

func TestTestsAreToldFromCode(t *testing.T) {
	p, err := open(files{"pytest.ini": "[pytest]\ntestpaths = lib specs\n", "lib/test/test_a.py": "", "web/test/client.py": ""})
	require.NoError(t, err)
	supports := p.SupportsTests()
	for _, name := range []string{"a/conftest.py", "tests/data.json", "lib/test/harness.py", "specs/x.py", "src/sitecustomize.py", "tox.ini", "x.egg-info/entry_points.txt", "x.pth"} {
		assert.True(t, supports(name), name)
	}
	for _, name := range []string{"lib/core.py", "web/test/client.py", "lib/testing/tools.py", "setup.py", "models/weights.pth", "contests.py"} {
		assert.False(t, supports(name) || p.HoldsTests(name), name)
	}
}

func FuzzNeeds(f *testing.F) {
	f.Add(withExtras, "[testenv]\ndeps = py{3,}: a", "-r requirements.txt")
	f.Fuzz(func(t *testing.T, pyproject, tox, requirements string) {
		if p, err := open(files{"pyproject.toml": pyproject, "tox.ini": tox, "requirements.txt": requirements}); err == nil {
			_, err = p.Needs(p.Declared, Wishes{Pytest: true})
			assert.NoError(t, err)
		}
	})
}
