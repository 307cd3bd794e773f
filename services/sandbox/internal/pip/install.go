package pip

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay/assay/services/sandbox/internal/cache"
)

var errNoPip = errors.New("installing packages for cells needs pip: install it (apt install python3-pip), or set ASSAY_PYTHON to a Python that has it")

// An Installer installs into a cache with the host's pip, and so with the user's pip settings.
type Installer struct {
	// Dir holds one folder for each set of requirements.
	Dir string
	// Python is the host's interpreter. Empty means whichever is on PATH.
	Python string
	// Target names the interpreter that will import the packages.
	Target string
	// Options are further options of pip install, for a target that is not Python itself.
	Options []string
}

// Install returns the folder of the installed requirements, which Clean has passed.
func (i Installer) Install(ctx context.Context, requirements []string) (string, error) {
	return cache.Folder(i.Dir, cache.Key(append([]string{i.Target}, requirements...)...), func(draft string) error {
		launcher, err := i.findPip(ctx)
		if err != nil {
			return err
		}
		list := filepath.Join(draft, ".requirements.txt")
		if err := os.WriteFile(list, []byte(strings.Join(requirements, "\n")), 0o600); err != nil {
			return err
		}
		arguments := slices.Concat(launcher[1:], []string{
			"install", "--target", draft, "--requirement", list, "--only-binary=:all:",
			"--no-input", "--quiet", "--disable-pip-version-check", "--no-warn-script-location",
		}, i.Options)
		command := exec.CommandContext(ctx, launcher[0], arguments...)
		command.Dir = draft
		command.Env = append(os.Environ(), "PIP_REQUIRE_VIRTUALENV=0", "PIP_USER=0", "PIP_ROOT_USER_ACTION=ignore")
		if output, err := command.CombinedOutput(); err != nil {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return failure(string(output))
		}
		return nil
	})
}

func (i Installer) findPip(ctx context.Context) ([]string, error) {
	// A Python without pip may still carry the wheel that ensurepip would install.
	const bundled = `import ensurepip, glob, runpy, sys
sys.path[:0] = glob.glob(ensurepip.__path__[0] + "/_bundled/pip-*.whl") + glob.glob("/usr/share/python-wheels/pip-*.whl")
runpy.run_module("pip", run_name="__main__", alter_sys=True)`
	launchers := [][]string{{i.Python, "-m", "pip"}, {i.Python, "-c", bundled}, {"pip3", "--python", i.Python}}
	if i.Python == "" {
		launchers = [][]string{{"python3", "-m", "pip"}, {"python", "-m", "pip"}, {"py", "-m", "pip"}, {"python3", "-c", bundled}}
	}
	for _, launcher := range launchers {
		command := exec.CommandContext(ctx, launcher[0], append(launcher[1:], "--version")...)
		// Python imports from the working folder, which must not be the user's project.
		command.Dir = i.Dir
		if command.Run() == nil {
			return launcher, nil
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return nil, errNoPip
}

// failure turns the output of a failed pip into an error, and blames the requirements only if the
// index was reached.
func failure(output string) error {
	var causes []string
	for line := range strings.Lines(strings.ToValidUTF8(output, "?")) {
		if _, cause, found := strings.Cut(line, "ERROR: "); found {
			causes = append(causes, fmt.Sprintf("%.200s", strings.TrimSpace(cause)))
		}
	}
	cause := strings.Join(causes, "; ")
	if cause == "" {
		cause = fmt.Sprintf("%.600s", strings.TrimSpace(output))
	}
	mentions := func(signs ...string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(output, sign) })
	}
	switch {
	case mentions("Retrying (", "ConnectionError", "ProxyError", "SSLError", "timed out"):
		return fmt.Errorf("pip can't reach its index (%s). Check the network, or set PIP_INDEX_URL or PIP_FIND_LINKS", cause)
	case mentions("No matching distribution", "ResolutionImpossible", "Invalid requirement", "hashes", "HASHES"):
		return fmt.Errorf("%w: %s. Only packages that have a wheel can be installed", ErrRequirements, cause)
	}
	return fmt.Errorf("pip failed: %s", cause)
}

// Packages lists what is installed in a folder, as name==version.
func Packages(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	var packages []string
	for _, entry := range entries {
		if stem, found := strings.CutSuffix(entry.Name(), ".dist-info"); found {
			packages = append(packages, strings.Replace(stem, "-", "==", 1))
		}
	}
	return packages, err
}
