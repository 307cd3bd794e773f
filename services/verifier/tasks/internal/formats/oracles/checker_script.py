"""Runs a checker in open-r1's style: a script that is given three files, and prints 1 to accept."""

import contextlib
import io
import sys
from collections.abc import Callable


def run_script(script: Callable[[], None], stdin: str, expected: str, actual: str) -> bool:
    files = {"input.txt": stdin, "correct_output.txt": expected, "solution_output.txt": actual}
    for name, text in files.items():
        with open(name, "w", encoding="utf-8") as file:
            file.write(text)
    sys.argv = ["checker.py", *files]
    printed = io.StringIO()
    try:
        with contextlib.redirect_stdout(printed):
            script()
    except SystemExit as stop:
        if stop.code:
            return False
    return printed.getvalue().split()[-1:] in (["1"], ["100"])
