"""The limit for programs on stdin: one fork for each case, up to the first that fails."""

import json
import os
import signal
import sys
from types import CodeType

import harness

SECONDS = 4
CASES = {name: json.loads(task["input_output"]) for name, task in harness.tasks_by("problem_id").items()}


def output(program: CodeType, stdin: str) -> str | None:
    source, (reader, writer) = os.memfd_create("stdin"), os.pipe()
    os.pwrite(source, stdin.encode(), 0)
    if not (child := os.fork()):
        status = 1
        try:
            os.dup2(source, 0)
            os.dup2(writer, 1)
            sys.stdin, sys.stdout = open(0), open(1, "w")  # noqa: SIM115
            signal.alarm(SECONDS)
            try:
                exec(program, {"__name__": "__main__"})
            except SystemExit as stop:
                if stop.code:
                    raise
            sys.stdout.flush()
            status = 0
        finally:
            os._exit(status)
    os.close(source)
    os.close(writer)
    with open(reader, errors="replace") as stream:
        printed = stream.read()
    return None if os.waitpid(child, 0)[1] else printed


def passes(sample: harness.Row) -> bool:
    try:
        program = compile(sample["solution"], "solution.py", "exec")
    except (SyntaxError, ValueError):
        return False
    cases = CASES[sample["task_id"]]
    return all(
        (printed := output(program, stdin)) is not None and printed.split() == expected.split()
        for stdin, expected in zip(cases["inputs"], cases["outputs"], strict=True)
    )


harness.score(passes)
