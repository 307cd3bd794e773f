"""The limit for HumanEval: one fork for each sample, with no walls and no record."""

import os
import signal
import typing  # noqa: F401 - most samples import it

import harness

SECONDS = 3
TASKS = harness.tasks_by("task_id")


def passes(sample: harness.Row) -> bool:
    task = TASKS[sample["task_id"]]
    if not (child := os.fork()):
        status = 1
        try:
            signal.alarm(SECONDS)
            exec(f"{task['prompt']}{sample['completion']}\n{task['test']}\ncheck({task['entry_point']})", {})
            status = 0
        finally:
            os._exit(status)
    return os.waitpid(child, 0)[1] == 0


harness.score(passes)
