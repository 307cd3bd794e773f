// Package config reads Assay's settings. A value comes from a flag, the environment or `.env`, in
// that order. Each area has a file here with a method that reads and checks its own settings, so a
// mistake in one stops only the work that needs it.
package config

import (
	"os"
	"path/filepath"
	"slices"
)

// Values maps the names of settings to their text.
type Values map[string]string

// Settings is an immutable stack of sources.
type Settings struct {
	sources []source
	serving bool
}

type source struct {
	name   string
	lookup func(string) (string, bool)
	// brokenLines says where an env file names a setting on a line that can't be read.
	brokenLines map[string]int
}

func (v Values) source(name string) source {
	return source{name: name, lookup: func(key string) (string, bool) {
		value, ok := v[key]
		return value, ok
	}}
}

// Load reads the process's environment and the env file at path, which may be absent.
// It exports the file's settings for pip.
func Load(path string) (*Settings, error) {
	file, err := readEnvFile(path)
	if err != nil {
		return nil, err
	}
	return &Settings{sources: append(From(os.LookupEnv).sources, file)}, exportForPip(file)
}

// From returns the settings of an environment.
func From(lookup func(name string) (string, bool)) *Settings {
	return &Settings{sources: []source{{name: "the environment", lookup: lookup}}}
}

// Fixed returns settings that hold these values and ignore the environment.
func Fixed(values Values) *Settings {
	return (&Settings{}).With(values)
}

// With returns settings in which these values come first.
func (s *Settings) With(values Values) *Settings {
	return &Settings{sources: slices.Concat([]source{values.source("a flag")}, s.sources), serving: s.serving}
}

// ForServing returns the same settings as `assay serve` sees them.
func (s *Settings) ForServing() *Settings {
	return &Settings{sources: s.sources, serving: true}
}

// Serving tells `assay serve` from a command that runs the services for one piece of work.
func (s *Settings) Serving() bool { return s.serving }

// Home returns the folder for data and caches. It may not exist yet.
func (s *Settings) Home() (string, error) {
	r := s.Read()
	if home := r.Path("ASSAY_HOME", ""); home != "" || r.Err() != nil {
		return home, r.Err()
	}
	user, err := os.UserHomeDir()
	if err != nil {
		r.Failf("there is no home folder (%v): set ASSAY_HOME to a folder for Assay's data", err)
		return "", r.Err()
	}
	return filepath.Join(user, ".assay"), nil
}
