"""Sends events out of the cell."""

from __future__ import annotations

import fcntl
import json
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..contract import ProjectEvent, ProjectTest

# Holds a descriptor's number, or the path of a pipe.
VARIABLE = "ASSAY_REPORT"
_MAX_MESSAGE = 4000


class Channel:
    """It keeps the functions that it needs, since tests replace those of `os` and `json`."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._write, self._encode, self._getpid = os.write, json.JSONEncoder().encode, os.getpid
        self._pid = os.getpid()
        self._seen: set[str] = set()

    @classmethod
    def claim(cls) -> Channel | None:
        """Take the channel, unless a runner has. A runner that a test starts then finds none."""
        place = os.environ.pop(VARIABLE, "")
        if not place:
            return None
        opened = int(place) if place.isdigit() else os.open(place, os.O_WRONLY)
        # Tests count on the lowest descriptors being free.
        channel = cls(fcntl.fcntl(opened, fcntl.F_DUPFD_CLOEXEC, 200))
        os.close(opened)
        return channel

    def send(self, event: ProjectEvent) -> None:
        # A child that a test has forked may come back through the runner.
        data = (self._encode(event) + "\n").encode() if self._getpid() == self._pid else b""
        while data:
            data = data[self._write(self._descriptor, data) :]

    def finish(self, name: str, outcome: str, message: str = "", file: str = "", seconds: float = 0) -> None:
        if len(message) > _MAX_MESSAGE:
            message = message[: _MAX_MESSAGE // 4] + "\n...\n" + message[-_MAX_MESSAGE * 3 // 4 :]
        test: ProjectTest = {"id": text(name), "outcome": outcome, "file": text(file), "seconds": seconds}
        test["message"] = text(message)
        self.send({"finished": test})

    def see(self, what: str) -> None:
        if what not in self._seen:
            self._seen.add(what)
            self.send({"seen": text(what)})


def text(value: str) -> str:
    """Spell out lone surrogates, which JSON can't carry."""
    return value.encode(errors="backslashreplace").decode()
