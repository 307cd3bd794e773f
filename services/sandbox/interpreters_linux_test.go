package sandbox_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/sandbox/internal/pip"
)

func TestSetsOfRequirementsShareFiles(t *testing.T) {
	testenv.WriteWheel(t, offerWheel(t, ""), "chain", "import trinket", "trinket")
	box := open(t, nativeConfig(t))
	inodes := func(requirement string) string {
		response, err := box.Run(t.Context(), &sandboxv1.RunRequest{
			Main:        script(`import glob, trinket; print([os.stat(path).st_ino for path in (trinket.__file__, *glob.glob("/packages/*/trinket.*.pyc"))])`),
			Environment: &sandboxv1.Environment{Requirements: []string{requirement}},
		})
		require.NoError(t, err)
		return string(succeeded(t, response.GetMain()).GetStdout())
	}
	alone := inodes("trinket")
	assert.Regexp(t, `^\[\d+, \d+\]`, alone)
	assert.Equal(t, alone, inodes("chain"))
}

func TestAnEnvironmentWithoutPipInstallsByItsOwnSettings(t *testing.T) {
	t.Setenv("PIP_FIND_LINKS", "")
	venv, wheels := t.TempDir(), t.TempDir()
	output, err := exec.Command(testenv.Python(t), "-m", "venv", "--without-pip", venv).CombinedOutput()
	require.NoError(t, err, "%s", output)
	testenv.WriteWheel(t, wheels, "trinket", "")
	require.NoError(t, os.WriteFile(filepath.Join(venv, "pip.conf"), fmt.Appendf(nil, "[global]\nno-index = true\nfind-links = %s\n", wheels), 0o644))

	config := nativeConfig(t)
	config.Python = filepath.Join(venv, "bin/python")
	response, err := open(t, config).PrepareEnvironment(t.Context(), &sandboxv1.PrepareEnvironmentRequest{
		Environment: &sandboxv1.Environment{Requirements: []string{"trinket"}},
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"trinket==1.2"}, response.GetPackages())
}

func TestMarkersAreEvaluatedForTheInterpreterThatImports(t *testing.T) {
	wheels := offerWheel(t, "")
	testenv.WriteWheel(t, wheels, "backport", "")
	testenv.WriteWheel(t, wheels, "chain", "", `backport; python_version < "3.9"`, `absent; python_version >= "3.9"`)
	installer := pip.Installer{Dir: t.TempDir(), Python: testenv.Python(t), Foreign: pip.Foreign{
		Options: []string{"--python-version=3.8.1", "--platform=manylinux2014_s390x"},
		Markers: map[string]string{"python_version": "3.8", "platform_machine": "s390x"},
	}}
	folder, err := installer.Install(t.Context(), []string{"chain", `trinket; platform_machine == "s390x"`})
	require.NoError(t, err)
	packages, err := pip.Packages(folder)
	require.NoError(t, err)
	assert.Equal(t, []string{"backport==1.2", "chain==1.2", "trinket==1.2"}, packages)
}

func TestAPythonThatCantRunCellsIsBlamedInOneLine(t *testing.T) {
	config := nativeConfig(t)
	succeeded(t, open(t, config).alone(t, script("pass")))
	// The cached copy of the cells' code is spoilt as an interpreter that lacks something would spoil it.
	copies, _ := filepath.Glob(filepath.Join(config.Home, "sandbox/python/*/code/assay_cell/channel"))
	require.Len(t, copies, 1)
	require.NoError(t, os.RemoveAll(filepath.Join(copies[0], "__pycache__")))
	require.NoError(t, os.WriteFile(filepath.Join(copies[0], "wire.py"), []byte("import json\njson.array_hook"), 0o644))

	_, err := open(t, config).Describe(t.Context(), &sandboxv1.DescribeRequest{})
	require.ErrorContains(t, err, "has no attribute 'array_hook'. Name another with ASSAY_PYTHON")
	assert.NotContains(t, err.Error(), "Traceback")
}

func TestCellsHaveTheInterpretersTimeZones(t *testing.T) {
	const count = `import zoneinfo; print(len(zoneinfo.available_timezones() - {"localtime"}))`
	outside, err := exec.Command(testenv.Python(t), "-I", "-S", "-c", count).Output()
	require.NoError(t, err)
	if string(outside) == "0\n" {
		testenv.Missing(t, "this Python has no time zone database")
	}
	assert.Equal(t, string(outside), string(succeeded(t, open(t, nativeConfig(t)).alone(t, script(count))).GetStdout()))
}
