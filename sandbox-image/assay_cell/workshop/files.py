"""The workshop's writable folders. These functions run only while no command does."""

from __future__ import annotations

import os
import stat
import time

from assay_cell.warm import folder, wire
from assay_cell.workshop.channel import ENTRY, Channel

WORK = "/work"
HOME = "/tmp/home"
# Python takes bytecode for current if its source has the same size and the same second.
_CLEARLY_LATER_NS = 2 * 10**9


class Files:
    """Fills the folders, tells whether a command changed them, and wipes them."""

    def __init__(self) -> None:
        self._modes = {path: stat.S_IMODE(os.stat(path).st_mode) for path in folder.writable_mounts()}
        self._marked: dict[bytes, tuple[int, ...]] = {}
        self.wipe()

    def wipe(self) -> None:
        os.chdir("/")
        self.unlock()
        for path in self._modes:
            folder.empty(path)
            os.utime(path)
        os.mkdir(HOME)
        self._marked = {}

    def unlock(self) -> None:
        for path, mode in self._modes.items():
            if stat.S_IMODE(os.stat(path).st_mode) != mode:
                os.chmod(path, mode)

    def full(self) -> bool:
        return any(s.f_blocks and not (s.f_bavail and s.f_ffree) for s in map(os.statvfs, self._modes))

    def mark(self) -> None:
        """Remember how the folders are now."""
        pending = [*map(os.fsencode, self._modes)]
        self._marked = {}
        while pending:
            path = pending.pop()
            if stat.S_ISDIR(os.lstat(path).st_mode):
                pending += (path + b"/" + name for name in os.listdir(path))
            self._marked[path] = _state(path)

    def changed(self) -> bool:
        try:
            return not self._marked or any(_state(path) != was for path, was in self._marked.items())
        except OSError:
            return True


def _state(path: bytes) -> tuple[int, ...]:
    # On tmpfs a folder's size counts its entries.
    s = os.lstat(path)
    return s.st_mode, s.st_size, s.st_ino, s.st_ctime_ns, s.st_mtime_ns


def put(channel: Channel, kind: bytes, path: bytes, mode: bytes, modified: bytes, target: bytes) -> None:
    """Make a file, a link or a folder, in place of whatever is there. Nothing that exists is opened."""
    if kind == b"folder" and os.path.isdir(path) and not os.path.islink(path):
        return
    replaced = _remove(path)
    if kind == b"nothing":
        return
    if not os.path.isdir(parent := os.path.dirname(path)):
        os.makedirs(parent)
    if kind == b"folder":
        os.mkdir(path)
    elif kind == b"link":
        os.symlink(target, path)
    else:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, int(mode))
        try:
            channel.copy_body(descriptor)
            if when := int(modified) or (replaced and max(time.time_ns(), replaced + _CLEARLY_LATER_NS)):
                os.utime(descriptor, ns=(when, when))
        finally:
            os.close(descriptor)


def _remove(path: bytes) -> int:
    """Return when what was there was last changed, or 0."""
    try:
        found = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return 0
    if stat.S_ISDIR(found.st_mode):
        os.chmod(path, 0o700)
        folder.empty(os.fsdecode(path))
        os.rmdir(path)
    else:
        os.unlink(path)
    return found.st_mtime_ns


def pack(channel: Channel, root: bytes) -> None:
    """Send all that is under root, each folder before what it holds. No link is followed."""
    if os.path.realpath(root) != root:
        raise OSError("it is a link")
    pending = [b""]
    while pending:
        parent = pending.pop()
        for name in sorted(os.listdir(root + b"/" + parent)):
            name = parent + name
            path = root + b"/" + name
            found = os.lstat(path)
            fields = b"%s\0%d\0%d\0%d" % (name, found.st_mode & 0o100, found.st_mtime_ns, found.st_size)
            if stat.S_ISLNK(found.st_mode):
                channel.send(ENTRY, b"link\0%s\0%s" % (fields, os.readlink(path)))
            elif stat.S_ISDIR(found.st_mode):
                os.chmod(path, 0o700)
                channel.send(ENTRY, b"folder\0%s\0" % fields)
                pending.append(name + b"/")
            elif stat.S_ISREG(found.st_mode):
                os.chmod(path, found.st_mode & 0o777 | 0o400)
                channel.send(ENTRY, b"file\0%s\0" % fields)
                with open(path, "rb", buffering=0) as file:
                    while chunk := file.read(wire.CHUNK):
                        channel.send(wire.CONTENT, chunk)
