package native

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	sandboximage "github.com/assay/assay/sandbox-image"
	"github.com/assay/assay/services/sandbox/internal/cache"
	"github.com/assay/assay/services/sandbox/internal/jail"
)

// An interpreter is what assay_cell/native/probe.py found.
type interpreter struct {
	// Executable is the base interpreter, which cells run.
	Executable string
	// Launcher is the interpreter as the user runs it, which may be a virtual environment's.
	Launcher string
	Version  []int
	Prefix   string
	// Folders hold the standard library.
	Folders   []string
	Libraries []string
	// TimeZones is the folder that zoneinfo reads, if there is one.
	TimeZones string
	// Stamp changes when the executable is replaced.
	Stamp string
	// code is the folder that holds assay_cell, compiled by this interpreter.
	code string
}

// findInterpreter returns the named Python, or else the first on PATH that will do.
func findInterpreter(ctx context.Context, dir, name string) (*interpreter, error) {
	names := []string{name}
	if name == "" {
		names = []string{"python3", "python", "/usr/bin/python3", "python3.15", "python3.14", "python3.13", "python3.12", "python3.11", "python3.10"}
	}
	var first error
	for _, name := range names {
		python, err := prepare(ctx, dir, name)
		if err == nil {
			return python, nil
		}
		if first == nil {
			first = err
		}
	}
	return nil, first
}

// prepare probes the interpreter and compiles assay_cell, once: a version manager's shim alone
// can take longer than a whole check.
func prepare(ctx context.Context, dir, name string) (*interpreter, error) {
	const cure = "Install Python 3.10 or later, or name one with ASSAY_PYTHON"
	path, err := exec.LookPath(name)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return nil, fmt.Errorf("no Python at %q. %s", name, cure)
	}
	key := cache.Key(sandboximage.Digest(), path, stamp(path), shimChoice(path))
	for {
		var unusable error
		folder, err := cache.Folder(filepath.Join(dir, "python"), key, func(draft string) error {
			unusable = build(ctx, path, draft)
			return unusable
		})
		if unusable != nil {
			return nil, fmt.Errorf("%s: %w. %s", path, unusable, cure)
		}
		if err != nil {
			return nil, fmt.Errorf("%w. Set ASSAY_HOME to a folder that you can write", err)
		}
		python := &interpreter{code: filepath.Join(folder, "code")}
		facts, err := os.ReadFile(filepath.Join(folder, "facts.json"))
		if err == nil && json.Unmarshal(facts, python) == nil && python.current() {
			return python, nil
		}
		// Another process may be using the stale folder, so it stays and the next key is tried.
		if key = cache.Key(key); ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
}

func (p *interpreter) current() bool {
	missing := func(path string) bool { return stamp(path) == "" }
	return p.Stamp == stamp(p.Executable) && !slices.ContainsFunc(p.Libraries, missing) && stamp(filepath.Join(p.code, "assay_cell")) != ""
}

func build(ctx context.Context, path, draft string) error {
	code := filepath.Join(draft, "code")
	for _, source := range sandboximage.Sources() {
		file := filepath.Join(code, source.Path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, source.Content, 0o644)); err != nil {
			return err
		}
	}
	output, err := runPython(ctx, path, filepath.Join(code, "assay_cell/native/probe.py"))
	if err != nil {
		return err
	}
	var python interpreter
	if err := json.Unmarshal(output, &python); err != nil {
		return errors.New("it does not answer as Python would")
	}
	if slices.Compare(python.Version, []int{3, 10}) < 0 {
		return fmt.Errorf("version %s is too old", python.version())
	}
	python.Stamp = stamp(python.Executable)
	python.Libraries = slices.DeleteFunc(python.Libraries, func(library string) bool {
		return withinAny(library, systemFolders) || withinAny(library, python.Folders)
	})
	if _, err := runPython(ctx, python.Executable, "-m", "compileall", "-q", "--invalidation-mode=unchecked-hash", "-d", jail.CodeDir, code); err != nil {
		return err
	}
	facts, err := json.Marshal(python)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(draft, "facts.json"), facts, 0o644)
}

func (p *interpreter) version() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(p.Version), "[]"), " ", ".")
}

func runPython(ctx context.Context, path string, arguments ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, path, append([]string{"-I", "-S"}, arguments...)...)
	var complaint jail.Tail
	command.Stderr = &complaint
	output, err := command.Output()
	if err != nil {
		lines := strings.Split(complaint.String(), "\n")
		return nil, fmt.Errorf("%w: %s%.300s", err, lines[len(lines)-1], bytes.TrimSpace(output))
	}
	return output, nil
}

func stamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	resolved, _ := filepath.EvalSymlinks(path)
	return fmt.Sprint(resolved, info.Size(), info.ModTime().UnixNano())
}

// shimChoice returns what decides the interpreter behind a shim of pyenv, asdf or mise.
func shimChoice(path string) string {
	shims := filepath.Dir(path)
	if filepath.Base(shims) != "shims" {
		return ""
	}
	choice := os.Getenv("PYENV_VERSION") + os.Getenv("ASDF_PYTHON_VERSION") + stamp(filepath.Join(shims, "../version"))
	folder, _ := os.Getwd()
	for previous := ""; folder != previous; previous, folder = folder, filepath.Dir(folder) {
		for _, name := range []string{".python-version", ".tool-versions", "mise.toml"} {
			choice += stamp(filepath.Join(folder, name))
		}
	}
	return choice
}
