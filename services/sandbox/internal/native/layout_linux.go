package native

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay/assay/services/sandbox/internal/jail"
)

// pythonHome is where a jail shows an interpreter that is not the system's, so that no part of the
// user's own folders appears in it.
const pythonHome = "/opt/python"

// timeZones is where a jail shows the interpreter's time zone database.
const timeZones = pythonHome + "/share/zoneinfo"

// systemFolders hold the distribution's programs and libraries, and nothing of the user's.
var systemFolders = []string{
	"/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share/zoneinfo", "/bin", "/lib", "/lib64", "/nix/store",
}

// steps are the arguments of assay_cell/native/enter.py, three for each step.
type steps []string

func (s *steps) add(step, place, argument string) { *s = append(*s, step, place, argument) }

func (s *steps) hide(place string) { s.add("hide", place, "size=4k,mode=555") }

// furnish adds the writable places, with their tmpfs options, and the environment variables.
func (s *steps) furnish(scratch map[string]string, variables []string) {
	for place, options := range scratch {
		s.add("scratch", place, options)
	}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		s.add("env", name, value)
	}
}

// show puts a path of the host at a place, if it exists. A link stays a link.
func (s *steps) show(place, path string) {
	if target, err := os.Readlink(path); err == nil {
		s.add("link", place, target)
	} else if _, err := os.Stat(path); err == nil {
		s.add("bind", place, path)
	}
}

// A layout is what every jail of one interpreter has in common.
type layout struct {
	steps steps
	// python is the interpreter's path in the jail.
	python string
}

func newLayout(python *interpreter) layout {
	var plan steps
	plan.showSystem()
	plan.showDevices()
	plan.add("bind", jail.CodeDir, python.code)
	plan.add("user", fmt.Sprint(jail.User), "")

	executable, search := python.Executable, "/usr/bin:/bin"
	if !withinAny(executable, systemFolders) {
		executable, search = pythonHome+"/bin/python3", pythonHome+"/bin:"+search
		plan.showInterpreter(python, executable)
	}
	for _, library := range python.Libraries {
		plan.add("bind", filepath.Join(pythonHome, "lib", filepath.Base(library)), library)
	}
	// conda keeps the time zones under its prefix, and compiles that path into the interpreter.
	if python.TimeZones != "" {
		plan.add("bind", timeZones, python.TimeZones)
		plan.add("env", "PYTHONTZPATH", timeZones)
	}
	plan.add("env", "LD_LIBRARY_PATH", pythonHome+"/lib")
	plan.add("env", "PATH", search)
	return layout{plan, executable}
}

func (s *steps) showSystem() {
	for _, path := range append([]string{"/etc/ld.so.cache", "/etc/alternatives"}, systemFolders...) {
		s.show(path, path)
	}
	for _, pattern := range []string{"/usr/lib*/python*/site-packages", "/usr/lib*/python*/dist-packages"} {
		folders, _ := filepath.Glob(pattern)
		for _, folder := range folders {
			if resolved, _ := filepath.EvalSymlinks(folder); resolved == folder && withinAny(folder, systemFolders) {
				s.hide(folder)
			}
		}
	}
}

func (s *steps) showDevices() {
	for _, device := range []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"} {
		s.add("bind", device, device)
	}
	s.add("link", "/dev/fd", "/proc/self/fd")
	for number, name := range []string{"/dev/stdin", "/dev/stdout", "/dev/stderr"} {
		s.add("link", name, fmt.Sprint("/proc/self/fd/", number))
	}
}

func (s *steps) showInterpreter(python *interpreter, executable string) {
	s.add("bind", executable, python.Executable)
	s.add("link", pythonHome+"/bin/python", "python3")
	for _, folder := range python.Folders {
		place := filepath.Join(pythonHome, strings.TrimPrefix(folder, python.Prefix))
		s.add("bind", place, folder)
		if info, err := os.Lstat(filepath.Join(folder, "site-packages")); err == nil && info.IsDir() {
			s.hide(filepath.Join(place, "site-packages"))
		}
	}
}

func withinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path, folder+"/") })
}
