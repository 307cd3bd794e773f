"""Runs the code as a program, in a fresh process for each input, inside the candidate's cell."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
from _signal import SIGKILL  # type: ignore[import-not-found]
from collections.abc import Callable
from contextlib import suppress
from types import CodeType, ModuleType
from typing import Any, NoReturn
from weakref import ref

from ..warm import child, libc, walls
from ..warm.wire import CHUNK, write_all
from . import closed, frames
from .code import Code, names_in
from .frames import frame
from .recursion import discount_frames

# A program that names one of these has it imported once, and not for each input.
_IMPORTED_ONCE = """array bisect dataclasses datetime decimal fractions numpy queue scipy sortedcontainers
statistics sympy threading"""
# Where a program's process leaves the exception that ended it.
_FAILURE = 3
_bare_fork = libc.bare_fork()


def answer(code: Code, inputs: list[memoryview], limit: int, report: Callable[[bytes], None]) -> None:
    """Report how the program ends on each input. It may print `limit` bytes."""
    sys.set_int_max_str_digits(0)
    try:
        compiled, names = code.compile_program(), code.prelude_names
    except Exception as error:
        return report(frames.raised(error))
    for name in names_in(compiled).intersection(_IMPORTED_ONCE.split()).difference(code.modules):
        with suppress(Exception):
            __import__(name)
    report(frame(frames.LOADED, closed.dumps(())))
    program = _Program(compiled, names, limit)
    for stdin in inputs:
        status, result = program.run(stdin)
        report(result)
        if status < 0:
            # Only the cell's ending tells whether a limit killed it.
            break


class _Program:
    """Holds all that is the same for each run, since a page costs more to write after a fork."""

    def __init__(self, compiled: CodeType, names: dict[str, Any], limit: int) -> None:
        self._compiled, self._limit = compiled, limit
        self._names = {**names, "__file__": compiled.co_filename}
        # A real file, since fast readers ask for the size of their input.
        os.dup2(_nameless_file(), 0)
        self._failure = _nameless_file()
        self._streams = sys.stdin, sys.stdout, sys.stderr = _open(0, "r"), _open(1, "w"), _open(2, "w")
        vars(sys).update(__stdin__=sys.stdin, __stdout__=sys.stdout, __stderr__=sys.stderr)
        sys.argv = [compiled.co_filename]
        self._fork = _bare_fork if len(os.listdir("/proc/self/task")) == 1 else os.fork
        child.allow_census()
        discount_frames(6)
        # Before the module is made, or Python 3.14 would never collect its globals.
        gc.freeze()

    def run(self, stdin: memoryview) -> tuple[int, bytes]:
        """Return the exit code, and the frame that tells of the run."""
        os.ftruncate(0, 0)
        os.lseek(0, 0, os.SEEK_SET)
        write_all(0, stdin)
        os.lseek(0, 0, os.SEEK_SET)
        reader, writer = os.pipe()
        process = self._fork()
        if process == 0:
            os.dup2(writer, 1)
            os.dup2(self._failure, _FAILURE, inheritable=False)
            os.closerange(_FAILURE + 1, walls.OPEN_FILES)
            _be_main(self._compiled, self._names, self._streams)
        os.close(writer)
        if process < 0:
            raise BlockingIOError("the program's earlier runs have left too many processes")
        output = bytearray()
        while len(output) <= self._limit and (more := os.read(reader, CHUNK)):
            output += more
        os.close(reader)
        if len(output) > self._limit:
            os.kill(process, SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
        if len(output) > self._limit:
            return 0, frame(frames.TOO_LONG)
        if status == 0:
            return 0, frame(frames.OUTPUT, output)
        failure = os.pread(self._failure, CHUNK, 0)
        os.ftruncate(self._failure, 0)
        return status, failure if failure and status > 0 else frame(frames.STATUS, closed.dumps(status))


def _nameless_file() -> int:
    """It leaves the folder unchanged, which then needs no wipe."""
    return os.open(".", os.O_RDWR | os.O_TMPFILE, 0o600)


def _open(descriptor: int, mode: str) -> io.TextIOWrapper:
    return open(descriptor, mode, encoding="utf-8", errors="surrogateescape", closefd=False)  # type: ignore[return-value]


def _be_main(compiled: CodeType, names: dict[str, Any], streams: tuple[Any, ...]) -> NoReturn:
    status = 1
    try:
        module = sys.modules["__main__"] = ModuleType("__main__")
        vars(module).update(names)
        status = _execute(compiled, module)
        # What the interpreter does as it exits.
        if "threading" in sys.modules:
            sys.modules["threading"]._shutdown()
        atexit._run_exitfuncs()
        # The collector could close a file's buffer before the file has written to it.
        _flush(sys.stdout, *streams[1:], *[v for v in vars(module).values() if isinstance(v, io.IOBase)])
        # Finalisers run while the program's globals still stand, and may print.
        sys.stdout = streams[1]
        held = ref(module)
        del sys.modules["__main__"], module
        gc.collect()
        if survivor := held():
            vars(survivor).clear()
        _flush(*streams[1:])
    finally:
        os._exit(status)


def _flush(*streams: Any) -> None:
    for stream in streams:
        try:  # noqa: SIM105
            stream.flush()
        except (ValueError, AttributeError, OSError):
            pass


def _execute(compiled: CodeType, module: ModuleType) -> int:
    try:
        exec(compiled, vars(module))
    except SystemExit as stop:
        return stop.code & 0xFF if isinstance(stop.code, int) else int(stop.code is not None)
    except BaseException as error:
        os.pwrite(_FAILURE, frames.raised(error, tells_place=False), 0)
        return 1
    return 0
