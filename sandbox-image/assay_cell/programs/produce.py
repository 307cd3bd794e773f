"""Runs a search's candidate as `python program.py` would, for the artifact that it leaves.

On failure it reports `syntax`, `memory` or `exception`, then a line that says what went wrong.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from assay_cell.cell import Cell

FILE = "program.py"


def main(cell: Cell) -> None:
    try:
        code = compile(cell.input, FILE, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError) as error:
        _fail(cell, "syntax", error)
    module = type(sys)("__main__")
    module.__file__ = os.path.abspath(FILE)
    sys.modules["__main__"] = module
    sys.argv = [FILE]
    sys.path.insert(0, os.getcwd())
    try:
        exec(code, module.__dict__)
    except Exception as error:
        _fail(cell, "memory" if isinstance(error, MemoryError) else "exception", error)
    finally:
        _finish()


def _fail(cell: Cell, kind: str, error: BaseException) -> NoReturn:
    import linecache
    import traceback

    source = cell.input.decode(errors="replace")
    linecache.cache[FILE] = (len(source), None, source.splitlines(keepends=True), FILE)
    # The first frame is this module's.
    frames = error.__traceback__.tb_next if error.__traceback__ else None
    traceback.print_exception(type(error), error, frames, limit=-10)
    summary = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
    cell.report(f"{kind}\n{summary[:300]}".encode(errors="replace"))
    raise SystemExit(1)


def _finish() -> None:
    """Do what the interpreter does at its end and a cell does not, since an artifact may rest on it."""
    import atexit
    import gc
    import io

    if "threading" in sys.modules:
        sys.modules["threading"]._shutdown()
    atexit._run_exitfuncs()
    writers = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)
    for file in [item for item in gc.get_objects() if type(item) in writers]:
        try:
            file.flush()
        except (OSError, ValueError):
            continue
