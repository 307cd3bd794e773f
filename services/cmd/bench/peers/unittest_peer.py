"""Runs a fresh `python -m unittest` for each BigCodeBench sample, with the packages that Assay installed."""

import glob
import os
import subprocess
import sys
import tempfile

import harness

SECONDS = 120
TASKS = harness.tasks_by("task_id")
PACKAGES = tempfile.mkdtemp()
for entry in glob.glob(f"{os.environ['ASSAY_HOME']}/sandbox/packages/wheels/*/*"):
    if not os.path.lexists(link := os.path.join(PACKAGES, os.path.basename(entry))):
        os.symlink(entry, link)
# As in a cell. matplotlib lists its fonts once, in this HOME.
ENVIRONMENT = {
    "PYTHONPATH": PACKAGES,
    "HOME": tempfile.mkdtemp(),
    "MPLBACKEND": "Agg",
    "PATH": "/usr/bin:/bin",
}
ENVIRONMENT |= {"LANG": "C.UTF-8", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


def passes(sample: harness.Row) -> bool:
    folder = tempfile.mkdtemp()
    with open(f"{folder}/test_task.py", "w", encoding="utf-8") as module:
        module.write(f"{sample['solution']}\n{TASKS[sample['task_id']]['test']}")
    command = ["timeout", str(SECONDS), sys.executable, "-m", "unittest", "test_task"]
    return subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True).returncode == 0


harness.score(passes)
