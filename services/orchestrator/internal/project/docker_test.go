//go:build long

package project_test

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/dockertest"
	"github.com/assay/assay/services/internal/testing/testenv"
)

func TestProjectsOnDocker(t *testing.T) {
	values := dockertest.Values(t)
	u := newUser(t, values)
	u.expect(t, 1, []string{"check", checkout(t, calculator, files{"calc.py": wrong}), "--base", "HEAD"}, "pytest==", "REJECTED: 2 broken")

	// A stand-in for one of SWE-bench's images, laid out as those of Django are.
	const (
		image = "swebench/sweb.eval.x86_64.django_1776_django-0:latest"
		tests = "import unittest\nfrom calc import double\nclass T(unittest.TestCase):\n    def test_old(self):\n        'Doubles three.'\n        self.assertEqual(double(3), 6)\n"
	)
	folder := checkout(t, files{
		"calc.py": wrong, "tests/calc_tests.py": tests, "tests/runtests.py": "import sys, unittest\nunittest.main(None, argv=['', *sys.argv[3:]])\n",
		"Dockerfile": "FROM " + values["ASSAY_DOCKER_BASE"] + "\nCOPY . /testbed\n" +
			"RUN chmod -R a+rX /testbed && mkdir -p /opt/miniconda3/envs/testbed/bin && ln -s /usr/bin/python3 /opt/miniconda3/envs/testbed/bin/python\n",
	}, nil)
	output, err := exec.Command(testenv.Program(t, "docker"), "--host", values["DOCKER_HOST"], "build", "--network=none", "--tag", image, folder).CombinedOutput()
	require.NoError(t, err, "%s", output)

	write(t, folder, files{"calc.py": right, "tests/calc_tests.py": tests + "    def test_new(self):\n        self.assertEqual(double(4), 8)\n"})
	row, err := json.Marshal(files{
		"instance_id": "django__django-0", "repo": "django/django", "base_commit": "0000000", "patch": git(t, folder, "diff calc.py"), "test_patch": git(t, folder, "diff tests"),
		"FAIL_TO_PASS": `["test_new (calc_tests.T)"]`, "PASS_TO_PASS": `["Doubles three."]`, "model_patch": git(t, folder, "diff calc.py"),
	})
	require.NoError(t, err)
	write(t, folder, files{"row.json": string(row)})
	u.expect(t, 0, []string{"score", filepath.Join(folder, "row.json"), "--dataset", filepath.Join(folder, "row.json"), "--images"}, "resolved 1 of 1")
}
