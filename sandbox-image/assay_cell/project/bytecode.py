"""Keeps compiled code from one run to the next, as `__pycache__` does for plain pytest.

It is made by collecting the base's tests, and is found by the hash of its source, so it serves a patch too.
"""

from __future__ import annotations

import hashlib
import importlib.util
import marshal
import os
from pathlib import Path
from typing import Any

from _pytest.assertion import rewrite

from .places import BYTECODE, PROJECT

_CHECKED_HASH = (0b11).to_bytes(4, "little")
_HEADER_BYTES = 16


def cache_rewriting(is_writable: bool) -> None:
    """pytest rewrites tests and plugins, and by itself keeps the result only beside them."""
    read_pyc, rewrite_test = rewrite._read_pyc, rewrite._rewrite_test

    def copy_of(file: Any) -> Path:
        return BYTECODE / hashlib.sha256(os.fsencode(file) + b"\0" + Path(file).read_bytes()).hexdigest()

    def read(file: Any, *rest: Any, **named: Any) -> Any:
        copy = copy_of(file)
        return marshal.loads(copy.read_bytes()) if copy.exists() else read_pyc(file, *rest, **named)

    def keep(file: Any, *rest: Any) -> Any:
        result = rewrite_test(file, *rest)
        copy_of(file).write_bytes(marshal.dumps(result[-1]))
        return result

    if is_writable:
        rewrite._rewrite_test = keep  # type: ignore[assignment]
    else:
        rewrite._read_pyc = read  # type: ignore[assignment]


def keep_modules() -> None:
    """Copy the project's `.pyc` files, with their sources' hashes in place of their times (PEP 552)."""
    for compiled in PROJECT.rglob("__pycache__/*.pyc"):
        source = compiled.parent.with_name(compiled.name.partition(".")[0] + ".py")
        if source.is_file() and str(compiled) == importlib.util.cache_from_source(str(source)):
            header = (
                importlib.util.MAGIC_NUMBER + _CHECKED_HASH + importlib.util.source_hash(source.read_bytes())
            )
            copy = BYTECODE / "project" / compiled.relative_to(PROJECT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(header + compiled.read_bytes()[_HEADER_BYTES:])
