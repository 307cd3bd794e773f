"""A cell, from the fork to the end of its program."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import contextlib
import errno
import os
import random
import sys

from assay_cell.warm import attempts, folder, libc, link, walls, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

    from assay_cell.cell import Cell

    Programs = dict[bytes, Callable[[Cell], None]]

# The first byte of a cell's notes. It is written before the program starts, so no program can
# pass off its own failure as the sandbox's.
STARTED, NOT_STARTED = b"+", b"-"


# `random.seed` comes to this for a number, by a longer way.
_seed_random = super(random.Random, random.random.__self__).seed  # type: ignore[attr-defined]


class Usage:
    __slots__ = ("cpu_seconds", "ending")

    def __init__(self, cpu_seconds: float, ending: int) -> None:
        self.cpu_seconds = cpu_seconds
        self.ending = link.ENDINGS[ending]


class LiveCell:
    """The implementation of `assay_cell.cell.Cell`."""

    __slots__ = ("_control", "_report", "input", "peer")

    def __init__(self, data: bytes, report: int, peer: int, control: int) -> None:
        self.input = data
        self.peer = peer
        self._report = report
        self._control = control

    def report(self, data: bytes) -> None:
        wire.write_all(self._report, data)

    def peer_usage(self) -> Usage:
        answer = b""
        if self._ask(link.ASK_USAGE):
            with contextlib.suppress(ConnectionError):
                answer = os.read(self._control, link.USAGE.size)
        # A peer can take its parent down only by filling the cgroup that they share. If the
        # parent died of anything else, the service fails the whole run.
        return Usage(*link.USAGE.unpack(answer)) if answer else Usage(0.0, link.MEMORY)

    def restart_peer(self) -> None:
        given = []
        if self._ask(link.ASK_RESTART):
            line = link.wrap(self._control)
            try:
                given = link.take(line)
            finally:
                line.detach()
        if not given:
            raise RuntimeError("the peer can't be restarted again")
        os.close(self.peer)
        self.peer = given[0]

    def _ask(self, question: bytes) -> bool:
        if self._control < 0:
            raise RuntimeError("only a main cell with a peer may ask about it")
        try:
            os.write(self._control, question)
        except ConnectionError:
            return False
        return True


def run(job: wire.Job, programs: Programs, pipes: tuple[int, ...], stream: int, control: int) -> NoReturn:
    """Become a cell. `pipes` are the write ends for stdout, stderr, the report and notes."""
    code = 1
    try:
        stdout, stderr, report, notes = pipes
        try:
            name, _, files = job.read_manifest()
            cell = LiveCell(job.read_input(), report, stream, control)
            os.dup2(stdout, 1)
            os.dup2(stderr, 2)
            _close_all_but(report, notes, stream, control)
            os.open("/dev/null", os.O_RDONLY)
            os.set_inheritable(0, True)
            if files:
                folder.fill(files)
                del files
            program = programs[name]
            _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
            _signal.signal(_signal.SIGINT, _signal.default_int_handler)
            seed(job.seed)
            attempts.descriptor = notes
        except BaseException as error:
            os.write(notes, NOT_STARTED + repr(error).encode())
            raise
        os.write(notes, STARTED)
        code = _call(program, cell)
        sys.stdout.flush()
        sys.stderr.flush()
        if control >= 0:
            # The peer can then end while this cell's memory is being freed.
            with contextlib.suppress(OSError):
                os.close(control)
    finally:
        os._exit(code)


def _close_all_but(*kept: int) -> None:
    os.close(0)
    start = 3
    for descriptor in sorted(kept):
        if descriptor >= start:
            if descriptor > start:
                os.closerange(start, descriptor)
            start = descriptor + 1
    os.closerange(start, walls.OPEN_FILES)


def allow_census() -> None:
    """Let the parent see which memory a cell's processes share, so that it is counted once."""
    if os.getpid() != 1:
        libc.prctl(walls.PR_SET_DUMPABLE, 1)


def seed(number: int) -> None:
    _seed_random(number)
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(number)


def _call(program: Callable[[Cell], None], cell: Cell) -> int:
    """Run the program, and return the exit code that the interpreter would."""
    try:
        program(cell)
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return (stop.code or 0) & 0xFF
        print(stop.code, file=sys.stderr)
        return 1
    except BaseException as error:
        if isinstance(error, MemoryError):
            attempts.note("memory", "an allocation was refused")
        elif isinstance(error, OSError) and error.errno == errno.ENOSPC:
            attempts.note("disk", "a write was refused")
        sys.__excepthook__(type(error), error, error.__traceback__)
        return 1
    return 0
