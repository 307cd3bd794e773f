"""Runs the code as a program, in a fresh process, inside the candidate's cell."""

from __future__ import annotations

import atexit
import gc
import io
import os
import signal
import sys
from contextlib import suppress
from functools import cache
from types import CodeType, ModuleType
from typing import Any, NoReturn
from weakref import ref

from ..channel.exceptions import nearest_builtin, text_of
from .code import Code
from .recursion import discount_frames

_compile = cache(Code.compile_program)


def run(code: Code, stdin: bytes, limit: int, channel: int) -> tuple[int, bytes, bytes]:
    """Return the exit code, up to one byte over `limit` of stdout, and any uncaught exception."""
    sys.set_int_max_str_digits(0)
    compiled, names = _compile(code), code.prelude_names
    source = _file_holding(stdin)
    failure = _file_holding(b"")
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        os.dup2(source, 0)
        os.dup2(writer, 1)
        for descriptor in (source, reader, writer, channel):
            os.close(descriptor)
        _be_main(compiled, names, failure)
    os.close(writer)
    os.close(source)
    with open(reader, "rb") as stream, open(failure, "rb") as record:
        output = stream.read(limit + 1)
        if len(output) > limit:
            os.kill(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        record.seek(0)
        return status, output, record.read(2000)


def _file_holding(data: bytes) -> int:
    # A real file, since fast readers ask for the size of their input.
    descriptor = os.open(".assay-input", os.O_RDWR | os.O_CREAT | os.O_TRUNC, 0o600)
    os.unlink(".assay-input")
    with open(descriptor, "wb", closefd=False) as file:
        file.write(data)
    os.lseek(descriptor, 0, os.SEEK_SET)
    return descriptor


def _open(descriptor: int, mode: str) -> io.TextIOWrapper:
    return open(descriptor, mode, encoding="utf-8", errors="surrogateescape", closefd=False)  # type: ignore[return-value]


def _be_main(compiled: CodeType, names: dict[str, Any], failure: int) -> NoReturn:
    status = 1
    try:
        streams = _open(0, "r"), _open(1, "w"), _open(2, "w")
        sys.stdin, sys.stdout, sys.stderr = streams
        vars(sys).update(__stdin__=sys.stdin, __stdout__=sys.stdout, __stderr__=sys.stderr)
        sys.argv = [compiled.co_filename]
        # Before the module is made, or Python 3.14 would never collect its globals.
        gc.freeze()
        module = sys.modules["__main__"] = ModuleType("__main__")
        vars(module).update(names, __file__=compiled.co_filename)
        status = _execute(compiled, module, failure)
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
        with suppress(ValueError, AttributeError, OSError):
            stream.flush()


def _execute(compiled: CodeType, module: ModuleType, failure: int) -> int:
    discount_frames(4)
    try:
        exec(compiled, vars(module))
    except SystemExit as stop:
        return stop.code & 0xFF if isinstance(stop.code, int) else int(stop.code is not None)
    except BaseException as error:
        text = f"{nearest_builtin(type(error)).__name__}\n{type(error).__name__}: {text_of(error)}"
        os.write(failure, text.encode(errors="replace"))
        return 1
    return 0
