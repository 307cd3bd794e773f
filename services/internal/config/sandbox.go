package config

import (
	"runtime"
	"strings"
)

// Sandbox is how code is isolated.
type Sandbox struct {
	// Home (ASSAY_HOME) holds the cache of compiled programs and installed packages.
	Home string
	// Backend (ASSAY_SANDBOX) is auto, native or docker.
	Backend string
	// Python (ASSAY_PYTHON) is the native sandbox's interpreter, 3.10 or later. Absent, python3 on PATH.
	Python string
	// Slots (ASSAY_SANDBOX_SLOTS) is how many executions go side by side. Absent, one for each core.
	Slots int
	// Queue (ASSAY_SANDBOX_QUEUE) is how many executions may wait before more are refused.
	Queue int
	// Cgroups (ASSAY_SANDBOX_CGROUPS) set to false makes the native sandbox use rlimits everywhere.
	Cgroups bool
	// DockerHost (DOCKER_HOST) is the address of the Docker engine.
	DockerHost string
	// DockerBase (ASSAY_DOCKER_BASE) is the image, with Python 3.10 or later, that the sandbox's is built on.
	DockerBase string
}

// Sandbox reads how code is isolated.
func (s *Settings) Sandbox() (Sandbox, error) {
	home, err := s.Home()
	if err != nil {
		return Sandbox{}, err
	}
	r := s.Read()
	python := r.String("ASSAY_PYTHON", "")
	if strings.ContainsAny(python, `/\`) {
		python = r.Path("ASSAY_PYTHON", "")
	}
	return Sandbox{
		Home:       home,
		Backend:    r.OneOf("ASSAY_SANDBOX", "auto", "auto", "native", "docker"),
		Python:     python,
		Slots:      r.Int("ASSAY_SANDBOX_SLOTS", runtime.GOMAXPROCS(0), 1, 1024),
		Queue:      r.Int("ASSAY_SANDBOX_QUEUE", 4096, 1, 1<<20),
		Cgroups:    r.Bool("ASSAY_SANDBOX_CGROUPS", true),
		DockerHost: r.String("DOCKER_HOST", ""),
		DockerBase: r.String("ASSAY_DOCKER_BASE", "python:3.11-slim"),
	}, r.Err()
}
