"""The places where a cell can write: filling them, reading them back, and wiping them.

Names and contents are task data, so all but `Folders` runs in a child of the parent.
"""

from __future__ import annotations

import os
import stat

from assay_cell.warm import wire

WORK = "/tmp/work"
LIMITED = ("/tmp", "/dev/shm")
COLLECT_BYTES = 64 << 20
_LIGHT_BYTES = 1 << 20


class Folders:
    """Tells whether a cell wrote anything. Most write nothing, and then there is nothing to wipe."""

    def __init__(self) -> None:
        self.mounts = writable_mounts()
        self._watched = (*self.mounts, WORK)
        self._modes = [stat.S_IMODE(os.stat(path).st_mode) for path in self.mounts]
        self.restore()
        self.accept()

    def _look(self) -> list[tuple[int, ...]]:
        # On tmpfs a folder's size counts its entries.
        return [
            (s.st_mode, s.st_size, s.st_ino, s.st_ctime_ns, s.st_mtime_ns, s.st_atime_ns)
            for s in map(os.lstat, self._watched)
        ]

    def accept(self) -> None:
        """Take the present state as clean."""
        os.chdir(WORK)
        self._clean = self._look()

    def touched(self) -> bool:
        try:
            return self._look() != self._clean
        except OSError:
            return True

    def full(self) -> bool:
        return any(not (s.f_bavail and s.f_ffree) for s in map(os.statvfs, LIMITED))

    def heavy(self) -> bool:
        used = (
            (s.f_blocks - s.f_bfree + s.f_files - s.f_ffree) * s.f_frsize for s in map(os.statvfs, LIMITED)
        )
        return sum(used) > _LIGHT_BYTES

    def unlock(self) -> None:
        for path, mode in zip(self.mounts, self._modes, strict=True):
            if stat.S_IMODE(os.stat(path).st_mode) != mode:
                os.chmod(path, mode)

    def restore(self) -> None:
        self.unlock()
        for path in self.mounts:
            empty(path)
            os.utime(path)
        os.mkdir(WORK)


def writable_mounts() -> list[str]:
    """Ask the kernel, since an engine or a base image may add mounts of its own."""
    with open("/proc/self/mounts") as table:
        kinds = {fields[1]: fields[2] for fields in map(str.split, table)}
    mounts = [path for path in kinds if os.path.isdir(path) and os.access(path, os.W_OK)]
    for path in mounts:
        if kinds[path] not in ("tmpfs", "mqueue"):
            raise SystemExit(f"cells could keep files in {path}")
    return mounts


def empty(root: str) -> None:
    """Remove all under root. Folders are hoisted, not entered, so no depth is too great."""
    while names := os.listdir(root):
        for name in names:
            path = f"{root}/{name}"
            if not _unlink(path):
                for inner in os.listdir(path):
                    if not _unlink(f"{path}/{inner}"):
                        os.rename(f"{path}/{inner}", f"{root}/{os.urandom(12).hex()}")
                os.rmdir(path)


def _unlink(path: str) -> bool:
    """Remove anything but a folder, which is only unlocked."""
    try:
        os.unlink(path)
    except IsADirectoryError:
        os.chmod(path, 0o700)
        return False
    return True


def fill(files: list[bytes]) -> None:
    for path, content in zip(files[::2], files[1::2], strict=True):
        if b"/" in path:
            os.makedirs(os.path.dirname(path), exist_ok=True)
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644)
        wire.write_all(descriptor, content)
        os.close(descriptor)


def collect(paths: list[bytes], sink: int, root: str = WORK) -> None:
    """Send the files. Every process of the cell has ended, so nothing can change under our hands."""

    def send(kind: int, data: bytes) -> None:
        wire.write_all(sink, wire.FRAME.pack(kind, len(data)) + data)

    room = COLLECT_BYTES
    for path in paths:
        refusal, size = _examine(root, path, room)
        send(wire.FILE, refusal)
        if not refusal:
            room -= size
            with open(os.path.join(root.encode(), path), "rb") as file:
                while chunk := file.read(wire.CHUNK):
                    send(wire.CONTENT, chunk)


def _examine(root: str, path: bytes, room: int) -> tuple[bytes, int]:
    """Return why the path may not be read, if there is a reason, and its size."""
    parts = path.split(b"/")
    if path.startswith(b"/") or b".." in parts:
        return b"outside", 0
    place = b""
    for part in (root.encode(), *parts):
        place = os.path.join(place, part)
        try:
            info = os.lstat(place)
        except (OSError, ValueError):
            return b"missing", 0
        if stat.S_ISLNK(info.st_mode):
            return b"symlink", 0
        os.chmod(place, 0o700)
    if not stat.S_ISREG(info.st_mode):
        return b"not_regular", 0
    return b"too_large" if info.st_size > room else b"", info.st_size
