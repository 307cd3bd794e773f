"""Notes attempts that the walls defeat in silence, such as opening a file that only the host has.

The kernel answers these with "no such file", and tells nobody. An audit hook sees those that go
through Python. It is evidence, not a wall: code that dodges the hook gains nothing by it.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_WRITABLE = ("/tmp/work/", "/tmp/.cache/", "/tmp/.config/", "/dev/")
# Libraries probe these for optional files all the time.
_PROBED = ("/usr/", "/opt/python/", "/assay/", "/packages/", "/proc/self/", "/sys/", "/tmp/work/", "/dev/")
_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT
_MOST_NOTES = 16

_noted: set[str] = set()
# The pipe for notes, which each cell sets.
descriptor = -1


def note(kind: str, detail: str) -> None:
    line = f"{kind} {ascii(detail[:200])[1:-1]}\n"
    if line not in _noted and len(_noted) < _MOST_NOTES:
        _noted.add(line)
        os.write(descriptor, line.encode())


def _reach(path: object, writes: bool = False) -> None:
    if not isinstance(path, (str, bytes)):
        return
    name = os.fsdecode(path)
    if not name.startswith(("/", "..")):
        return
    name = os.path.abspath(name)
    if name.startswith(_WRITABLE):
        return
    if writes and not (name + "/").startswith("/tmp/"):
        note("file", f"tried to change {name}")
    elif name.startswith("/proc/") and name.split("/")[2].isdigit():
        if not os.access(name, os.R_OK):
            note("process", f"tried to read {name}")
    elif not name.startswith(_PROBED) and not os.path.exists(os.path.dirname(name) if writes else name):
        note("file", f"tried to reach {name}")


def _open(path: object, _mode: object, flags: int) -> None:
    _reach(os.fspath(path) if isinstance(path, os.PathLike) else path, bool(flags & _WRITES))


def _change(path: object, *_: object) -> None:
    _reach(path, writes=True)


def _kill(pid: int, _signal: int) -> None:
    if pid > 1 and not os.path.exists(f"/proc/{pid}"):
        note("process", f"tried to signal process {pid}")


def _connect(_socket: object, address: object) -> None:
    if isinstance(address, (str, bytes)):
        name = os.fsdecode(address)
        if not os.path.exists(name):
            note("network", f"tried to connect to {name}")


def _resolve(host: object, *_: object) -> None:
    if isinstance(host, str):
        note("network", f"tried to look up {host}")


_WATCHERS: dict[str, Callable[..., None]] = {
    "open": _open,
    "os.listdir": _reach,
    "os.scandir": _reach,
    "os.chmod": _change,
    "os.remove": _change,
    "os.rename": _change,
    "os.rmdir": _change,
    "os.truncate": _change,
    "os.kill": _kill,
    "socket.connect": _connect,
    "socket.getaddrinfo": _resolve,
    "socket.gethostbyname": _resolve,
}


def _hook(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _WATCHERS and descriptor >= 0:
        try:  # noqa: SIM105
            _WATCHERS[event](*arguments)
        except Exception:
            # An exception here would change what the code under test does.
            pass


def watch() -> None:
    sys.addaudithook(_hook)
