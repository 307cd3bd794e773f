"""Runs in a cell: starts the caller's program as `python main.py < stdin` would."""

import atexit
import contextlib
import io
import os
import sys
import types

PROGRAM, STDIN = ".assay-main.py", ".assay-stdin"


def launch() -> None:
    with open(STDIN, "rb") as given:
        os.dup2(given.fileno(), 0)
    os.unlink(STDIN)
    sys.stdin = io.TextIOWrapper(io.BufferedReader(io.FileIO(0, closefd=False)), "utf-8", "surrogateescape")
    vars(sys)["__stdin__"] = sys.stdin
    path = os.path.abspath(PROGRAM)
    sys.argv = [path]
    sys.path.insert(0, os.getcwd())
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    module.__file__ = path
    with open(path, "rb") as source:
        code = source.read()
    try:
        exec(compile(code, path, "exec", dont_inherit=True), vars(module))
    finally:
        finish(module)


def finish(module: types.ModuleType) -> None:
    """Do what the interpreter does as it exits, since a cell ends without that."""
    if threading := sys.modules.get("threading"):
        threading._shutdown()
    atexit._run_exitfuncs()
    with contextlib.suppress(ValueError, OSError):
        sys.stdout.flush()
    # The files that the program left open.
    for value in list(vars(module).values()):
        if isinstance(value, io.IOBase):
            with contextlib.suppress(ValueError, OSError):
                value.flush()
    if getattr(sys.stdout, "closed", False):
        sys.stdout = io.StringIO()


launch()
