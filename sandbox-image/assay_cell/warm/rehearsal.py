"""Plays a made-up task in the warm parent, so that real cells start with the work half learned.

The interpreter specialises bytecode and fills its caches as code runs. A cell that does so itself
copies a page of memory for each such write, and throws the result away a millisecond later. The
task is the constant below, so the parent still holds nobody's data.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import os
import sys
import warnings
from importlib import import_module

from assay_cell.channel import wire
from assay_cell.warm import link

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

# Python 3.11 starts to specialise a function on its ninth call.
ROUNDS = 12

_CODE = b'''
from typing import List, Optional

def echo(values: List[float], extra: Optional[str] = None) -> List[float]:
    """Return a copy."""
    return [value for value in values] if isinstance(values, list) else values
'''
_TESTS = b"""
def check(candidate):
    assert candidate([1, 2, 3], "x") == [1, 2, 3]
    assert candidate(["a", "b"]) == ["a", "b"], "a message"
    assert abs(candidate(0.5) - 0.5) < 1e-6
    assert candidate((1, True)) == (1, True)
    assert candidate([]) == [7]
"""
_LAYOUT = {"named": False, "modules": ["solution"], "roots": [], "main": "solution", "entry": ""}
_JOB = {
    **_LAYOUT,
    "python": sys.hexversion,
    "fail_fast": True,
    "full_detail": False,
    "digests": False,
    "seconds": 60,
    "seconds_each": 0,
    "patience": 60,
    "output_bytes": 1 << 20,
    "only": -1,
    "source": "",
}


class _Stage:
    """Stands in for a cell."""

    def __init__(self, data: bytes, peer: int) -> None:
        self.input, self.peer, self.reported = data, peer, b""

    def report(self, data: bytes) -> None:
        self.reported = data


def _play(program: str, data: bytes, peer: int = -1) -> bytes:
    """Run a program, undo what it did to the interpreter, and return the end of its report."""
    main = import_module(f"assay_cell.programs.{program}").main
    modules, path, filters = dict(sys.modules), sys.path[:], warnings.filters[:]
    hooks = sys.stdout, sys.stderr, warnings.showwarning
    depth, on_timer = sys.getrecursionlimit(), _signal.getsignal(_signal.SIGPROF)
    stage = _Stage(data, peer)
    try:
        main(stage)
    finally:
        if peer >= 0:
            os.close(peer)
        _signal.setitimer(_signal.ITIMER_PROF, 0)
        _signal.signal(_signal.SIGPROF, on_timer)
        sys.setrecursionlimit(depth)
        sys.stdout, sys.stderr, warnings.showwarning = hooks
        sys.path[:], warnings.filters[:] = path, filters  # type: ignore[index]
        for name in sys.modules.keys() - modules:
            del sys.modules[name]
            package, _, attribute = name.rpartition(".")
            if package in modules:
                vars(modules[package]).pop(attribute, None)
        sys.modules.update(modules)
    return stage.reported


def _play_checker(streams: list[int]) -> str:
    suite = {"entry_point": "echo", "files": {"style": "TEST_STYLE_CHECK"}}
    request = wire.pack({"suite": suite, "files": [["tests.py", len(_TESTS)]]}, _TESTS)
    job = wire.pack(_JOB, wire.unpack(_play("prepare", request))[1])
    return [str(wire.unpack(_play("checker", job, stream))[0]["outcomes"]) for stream in streams][-1]


def _play_candidate(streams: list[int]) -> str:
    for stream in streams:
        _play("candidate", wire.pack(_LAYOUT, _CODE), stream)
    return ""


def _play_opposite(as_peer: bool, streams: list[int], others: list[int]) -> NoReturn:
    try:
        for stream in others:
            os.close(stream)
        (_play_checker if as_peer else _play_candidate)(streams)
    finally:
        os._exit(0)


def rehearse(as_peer: bool) -> str:
    """Play one side against a child that plays the other. The checker's side returns the outcomes."""
    ours, theirs = map(list, zip(*(link.pair(_socket.SOCK_STREAM) for _ in range(ROUNDS)), strict=True))
    pid = os.fork()
    if not pid:
        _play_opposite(as_peer, theirs, ours)
    for stream in theirs:
        os.close(stream)
    outcomes = (_play_candidate if as_peer else _play_checker)(ours)
    os.waitpid(pid, 0)
    return outcomes
