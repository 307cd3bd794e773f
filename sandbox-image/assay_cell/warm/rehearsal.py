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
from assay_cell.runners import closed
from assay_cell.warm import link
from assay_cell.warm.child import Usage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from assay_cell.contract import Job, Layout

# Python 3.11 starts to specialise a function on its ninth call.
ROUNDS = 12
# Far more than either side says, and less than a pipe or a socket holds.
_MOST_SAID = 1 << 14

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
_LAYOUT: Layout = {"named": False, "modules": ["solution"], "roots": [], "main": "solution", "entry": ""}
_CANDIDATE_INPUT = wire.pack(_LAYOUT, _CODE)
_JOB: Job = {
    "layout": _LAYOUT,
    "python": sys.hexversion,
    "fail_fast": True,
    "full_detail": False,
    "digests": False,
    "seconds": 60,
    "timeout_budget": 60,
    "only": [],
    "ids": False,
    "replaced_modules": [],
    "source": "",
}


class _Stage:
    """Stands in for a cell."""

    def __init__(self, data: bytes, peer: int) -> None:
        self.input, self.peer, self.reported = data, peer, b""

    def report(self, data: bytes) -> None:
        self.reported = data

    def peer_usage(self) -> Usage:
        return Usage(0.0, link.EXITED)


def _play(program: str, data: bytes, peer: int = -1) -> bytes:
    """Run a program, undo what it did to the interpreter, and return the end of its report."""
    main = import_module(f"assay_cell.programs.{program}").main
    modules, path, filters = dict(sys.modules), sys.path[:], warnings.filters[:]
    hooks = sys.stdout, sys.stderr, warnings.showwarning, sys.getrecursionlimit, sys.setrecursionlimit
    digits = sys.get_int_max_str_digits()
    depth, on_timer = sys.getrecursionlimit(), _signal.getsignal(_signal.SIGPROF)
    stage = _Stage(data, peer)
    try:
        main(stage)
    finally:
        if peer >= 0:
            os.close(peer)
        _signal.setitimer(_signal.ITIMER_PROF, 0)
        _signal.signal(_signal.SIGPROF, on_timer)
        sys.stdout, sys.stderr, warnings.showwarning, sys.getrecursionlimit, sys.setrecursionlimit = hooks
        sys.setrecursionlimit(depth)
        sys.set_int_max_str_digits(digits)
        sys.path[:], warnings.filters[:] = path, filters  # type: ignore[index]
        for name in sys.modules.keys() - modules:
            del sys.modules[name]
            package, _, attribute = name.rpartition(".")
            if package in modules:
                vars(modules[package]).pop(attribute, None)
        sys.modules.update(modules)
    return stage.reported


def _checker_input() -> bytes:
    suite = {"entry_point": "echo", "files": {"style": "TEST_STYLE_CHECK"}}
    request = wire.pack(
        {"suite": suite, "paths": ["tests.py"], "sizes": [len(_TESTS)], "compiles": True}, _TESTS
    )
    return wire.pack(_JOB, wire.unpack(_play("prepare", request))[1])


def _answer_input() -> bytes:
    parts = [_CODE, *(closed.dump_call([value], {}) for value in ([1, 2, 3], ["a"], 0.5, (1, True), None))]
    questions = {
        "layout": _LAYOUT,
        "function": "echo",
        "entry": "echo",
        "names": [],
        "sizes": [*map(len, parts)],
    }
    return wire.pack(questions, b"".join(parts))


def _play_against(program: str, data: bytes, heard: bytes) -> tuple[bytes, bytes]:
    """Run a program against the other side's lines, written in advance. Return its report and its own."""
    ours, theirs = _socket.socketpair()
    try:
        ours.sendall(heard)
        ours.shutdown(_socket.SHUT_WR)
        return _play(program, data, theirs.detach()), ours.recv(_MOST_SAID)
    finally:
        ours.close()


def _write_lines(as_peer: bool, sink: int) -> NoReturn:
    """Play each side against what the other has said so far, until neither has more to say."""
    try:
        job, answers, earlier = _checker_input(), b"", None
        while answers != earlier:
            questions = _play_against("checker", job, answers)[1]
            earlier, answers = answers, _play_against("candidate", _CANDIDATE_INPUT, questions)[1]
        os.write(sink, questions if as_peer else answers)
    finally:
        os._exit(0)


class Rehearsal:
    """One side's part in the made-up task."""

    def __init__(self, as_peer: bool) -> None:
        self._part = ("candidate", _CANDIDATE_INPUT) if as_peer else ("checker", _checker_input())
        self._alone = _answer_input() if as_peer else b""
        # A child works out the other side's lines, so that this side's parent never loads its modules.
        source, sink = os.pipe()
        pid = os.fork()
        if not pid:
            _write_lines(as_peer, sink)
        os.close(sink)
        os.waitpid(pid, 0)
        self._heard = os.read(source, _MOST_SAID)
        os.close(source)

    def play(self) -> bytes:
        """Play the part once, and return its report."""
        if self._alone:
            _play("answer", self._alone)
        return _play_against(*self._part, self._heard)[0]
