package native

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/sandbox/internal/workshop"
)

// otherPython is where a workshop shows an interpreter that a job has named.
const otherPython = "/opt/other-python"

// An interpreter is asked where it lives, outside any cell, so a request may name no other program.
var pythonName = regexp.MustCompile(`^(python|pypy)[0-9.]*t?$`)

// A kit gathers the tools of a workshop.
type kit struct {
	steps     steps
	variables []string
	// stamps change when a tool is replaced.
	stamps []string
	homes  []string
}

// showParts shows what matches the patterns in a folder, and nothing else of it.
func (s *steps) showParts(place, folder string, patterns ...string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(folder), pattern)
		for _, name := range names {
			s.show(filepath.Join(place, name), filepath.Join(folder, name))
		}
	}
}

func (k *kit) addToolchain(ctx context.Context, name string) error {
	described, err := language.Named(name)
	if err != nil {
		return err
	}
	toolchain := described.Toolchain
	if len(toolchain.Programs) == 0 {
		return nil
	}
	for _, program := range toolchain.Programs {
		if _, err := exec.LookPath(program); err != nil {
			return workshop.Missing("%s needs %s, which is not on PATH. %s", described.Title, program, toolchain.Cure())
		}
	}
	home, err := findHome(ctx, toolchain)
	if err != nil {
		return workshop.Missing("%s's %s does not work: %w. %s", described.Title, toolchain.Programs[0], err, toolchain.Cure())
	}
	k.stamps = append(k.stamps, name, stamp(filepath.Join(home, "bin", toolchain.Programs[0])))
	k.variables = append(k.variables, toolchain.Variables...)
	if slices.Contains(k.homes, home) {
		return nil
	}
	k.homes = append(k.homes, home)
	k.steps.showParts("/etc", "/etc", toolchain.Settings...)
	if home == "/usr" {
		return nil
	}
	if !withinAny(home, systemFolders) {
		// No part of the user's own folders appears in the jail.
		place := "/opt/" + name
		k.steps.showParts(place, home, toolchain.Parts...)
		home = place
	}
	k.variables = append(k.variables, "PATH="+home+"/bin:$PATH")
	return nil
}

// findHome returns the folder whose bin holds the toolchain's first program.
func findHome(ctx context.Context, toolchain language.Toolchain) (string, error) {
	path, err := exec.LookPath(toolchain.Programs[0])
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", err
	}
	home := filepath.Dir(filepath.Dir(path))
	isHome := func() error {
		if found, _ := fs.Glob(os.DirFS(home), toolchain.Parts[0]); len(found) == 0 {
			return fmt.Errorf("%s has no %s", home, toolchain.Parts[0])
		}
		return nil
	}
	if isHome() == nil || len(toolchain.Home) == 0 {
		return home, isHome()
	}
	// The program is a version manager's shim.
	command := exec.CommandContext(ctx, toolchain.Home[0], toolchain.Home[1:]...)
	// A project's own files could make it fetch and run another toolchain.
	command.Dir = "/"
	output, err := command.Output()
	if err != nil {
		return "", err
	}
	if home, err = filepath.EvalSymlinks(strings.TrimSpace(string(output))); err != nil {
		return "", err
	}
	return home, isHome()
}

// addPython makes another interpreter the workshop's python3. Any version of Python 3 will do.
func (k *kit) addPython(ctx context.Context, name string) error {
	const probe = "import os, sys; print(*map(os.path.realpath, (sys.executable, sys.base_prefix, os.path.dirname(os.__file__))), sep='\\n')"
	path, err := exec.LookPath(name)
	if err != nil || !pythonName.MatchString(filepath.Base(path)) {
		return workshop.Missing("there is no Python at %q on the sandbox's machine", name)
	}
	output, err := runPython(ctx, path, "-c", probe)
	found := strings.Split(strings.TrimSpace(string(output)), "\n")
	if err != nil || len(found) != 3 {
		return workshop.Missing("%s does not answer as Python 3 would", path)
	}
	executable, prefix, library := found[0], found[1], found[2]
	k.stamps = append(k.stamps, stamp(executable))
	k.variables = append(k.variables, "PATH="+otherPython+"/bin:$PATH")
	k.steps.add("link", otherPython+"/bin/python", "python3")
	if withinAny(executable, systemFolders) {
		k.steps.add("link", otherPython+"/bin/python3", executable)
		return nil
	}
	k.steps.add("bind", otherPython+"/bin/python3", executable)
	place := filepath.Join(otherPython, strings.TrimPrefix(library, prefix))
	k.steps.add("bind", place, library)
	if info, err := os.Lstat(filepath.Join(library, "site-packages")); err == nil && info.IsDir() {
		k.steps.hide(filepath.Join(place, "site-packages"))
	}
	k.steps.showParts(otherPython, prefix, "lib/*.so*", "include/"+filepath.Base(library)+"*")
	// Its own libpython must be found, but its other libraries must not replace the system's.
	k.steps.showParts(otherPython+"/shared", filepath.Join(prefix, "lib"), "libpython*.so*")
	k.variables = append(k.variables, "LD_LIBRARY_PATH="+otherPython+"/shared")
	return nil
}
