package pip

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	sandboximage "github.com/assay/assay/sandbox-image"
)

// A command runs pip outside the sandbox.
type command struct {
	// launcher is the command line up to pip's own arguments.
	launcher []string
	// dir is the working folder. Python imports from it, so it must not be the user's project.
	dir string
}

// findPip returns the first way to run pip that works.
func (i Installer) findPip(ctx context.Context) (command, error) {
	markers, err := json.Marshal(i.Foreign.Markers)
	if err != nil {
		return command{}, err
	}
	script := []string{"-c", sandboximage.RunPip, string(markers)}
	launchers := [][]string{append([]string{i.Python}, script...)}
	uv := []string{"uv", "run", "--quiet", "--no-project", "--with", "pip"}
	if i.isForeign() {
		for _, python := range []string{"python3", "python", "py"} {
			launchers = append(launchers, append([]string{python}, script...))
		}
	} else {
		launchers = append(launchers, []string{"pip3", "--python", i.Python})
		uv = append(uv, "--python", i.Python)
	}
	for _, launcher := range append(launchers, slices.Concat(uv, []string{"python"}, script)) {
		if pip := (command{launcher, i.Dir}); pip.run(ctx, "--version") == nil {
			return pip, nil
		}
	}
	if ctx.Err() != nil {
		return command{}, ctx.Err()
	}
	if i.isForeign() {
		return command{}, errors.New("installing packages for cells needs Python with pip, or uv, on this machine's PATH")
	}
	return command{}, fmt.Errorf("installing packages for cells needs pip, and %s has none. Install pip (apt install python3-pip) or uv", i.Python)
}

func (c command) run(ctx context.Context, arguments ...string) error {
	process := exec.CommandContext(ctx, c.launcher[0], slices.Concat(c.launcher[1:], arguments)...)
	process.Dir = c.dir
	process.Env = append(os.Environ(), "PIP_REQUIRE_VIRTUALENV=0", "PIP_USER=0", "PIP_ROOT_USER_ACTION=ignore",
		"PIP_NO_INPUT=1", "PIP_QUIET=1", "PIP_DISABLE_PIP_VERSION_CHECK=1")
	output, err := process.CombinedOutput()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return failure(string(output))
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
