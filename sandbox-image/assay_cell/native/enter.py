"""Builds a jail inside fresh namespaces, gives up every privilege, and becomes the warm parent.

The arguments are steps, which services/sandbox/internal/native writes, then `--` and a command.
The command is executed anew, so that nothing of the host stays mapped or open in it.
"""

from __future__ import annotations

import os
import struct
import sys

from assay_cell.warm import libc, stack

_READ_ONLY, _NO_SUID, _NO_DEVICES, _NO_EXEC, _REMOUNT, _NO_ATIME = 1, 2, 4, 8, 32, 1024
_BIND, _RECURSIVE, _PRIVATE = 1 << 12, 1 << 14, 1 << 18
_DETACH = 2
_PR_CAPBSET_DROP, _PR_SET_NO_NEW_PRIVS = 24, 38
_INTERNET, _DATAGRAM, _SET_INTERFACE_FLAGS, _UP = 2, 2, 0x8914, 1
_CAPABILITY_VERSION = 0x20080522
# Any folder will do to build on: the sources are opened before it is covered.
_ROOT = "/tmp"


def _mount(source: str, target: str, kind: str, flags: int, options: str = "") -> None:
    try:
        libc.call(
            "mount", os.fsencode(source), os.fsencode(target), kind.encode(), flags, options.encode() or None
        )
    except OSError as error:
        raise OSError(
            error.errno, f"mount {kind or 'bind'}: {os.strerror(error.errno or 0)}", target
        ) from None


def _bind(source: int, target: str) -> None:
    path = f"/proc/self/fd/{source}"
    if not os.path.lexists(target):
        os.makedirs(target if os.path.isdir(path) else os.path.dirname(target), exist_ok=True)
        if not os.path.isdir(path):
            os.close(os.open(target, os.O_CREAT))
    _mount(path, target, "", _BIND | _RECURSIVE)


def _unescape(field: bytes) -> str:
    first, *escaped = field.split(b"\\")
    return os.fsdecode(first + b"".join(bytes([int(part[:3], 8)]) + part[3:] for part in escaped))


def _seal(writable: list[str]) -> None:
    """Make every other mount read-only, those that a bind brought along included."""
    with open("/proc/self/mountinfo", "rb") as table:
        points = [_unescape(line.split()[4]) for line in table]
    for point in points:
        if point not in writable and os.path.exists(point):
            # A user namespace may not clear these flags, and statvfs numbers them as mount does.
            locked = os.statvfs(point).f_flag & (_NO_DEVICES | _NO_EXEC)
            _mount("", point, "", _REMOUNT | _BIND | _READ_ONLY | _NO_SUID | locked)


def _build(steps: list[list[str]]) -> None:
    _mount("", "/", "", _RECURSIVE | _PRIVATE)
    sources = {argument: os.open(argument, os.O_PATH) for step, _, argument in steps if step == "bind"}
    _mount("tmpfs", _ROOT, "tmpfs", _NO_SUID, "mode=755")
    for step, place, argument in steps:
        target = _ROOT + place
        if step == "bind":
            _bind(sources[argument], target)
        elif step == "link":
            os.makedirs(os.path.dirname(target), exist_ok=True)
            os.symlink(argument, target)
        elif step == "file":
            os.makedirs(os.path.dirname(target), exist_ok=True)
            with open(target, "w") as file:
                file.write(argument)
        elif step == "terminals":
            os.makedirs(target)
            _mount("devpts", target, "devpts", _NO_SUID | _NO_EXEC, argument)
        elif step in ("scratch", "hide"):
            os.makedirs(target, exist_ok=True)
            _mount("tmpfs", target, "tmpfs", _NO_SUID | _NO_DEVICES | _NO_ATIME, argument)
    os.mkdir(_ROOT + "/proc")
    # A jail that masks some of the kernel's files in /proc shows the others.
    masked = [_ROOT + place for step, place, _ in steps if step == "mask"]
    _mount("proc", _ROOT + "/proc", "proc", _NO_SUID | _NO_DEVICES | _NO_EXEC, "" if masked else "subset=pid")
    for target in filter(os.path.exists, masked):
        _mount(_ROOT + "/dev/null", target, "", _BIND)
    os.chdir(_ROOT)
    libc.call("pivot_root", b".", b".")
    libc.call("umount2", b".", _DETACH)
    os.chdir("/")
    _seal([place for step, place, _ in steps if step == "scratch"])


def _bring_up(interface: str) -> None:
    socket = libc.call("socket", _INTERNET, _DATAGRAM, 0)
    libc.call("ioctl", socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", interface.encode(), _UP))
    os.close(socket)


def _drop_privileges(user: int) -> None:
    capability = 0
    try:
        while True:
            libc.prctl(_PR_CAPBSET_DROP, capability)
            capability += 1
    except OSError:
        # Past the last one. The warm parent checks that none is left.
        pass
    if os.getuid() != user:
        os.setgroups([])
        os.setresgid(user, user, user)
        os.setresuid(user, user, user)
    libc.call("capset", struct.pack("II", _CAPABILITY_VERSION, 0), bytes(24))
    libc.prctl(_PR_SET_NO_NEW_PRIVS, 1)


def main() -> None:
    split = sys.argv.index("--")
    steps = [sys.argv[i : i + 3] for i in range(1, split, 3)]
    command = sys.argv[split + 1 :]
    os.umask(0o022)
    try:
        for step, place, text in steps:
            if step == "write":
                with open(place, "w") as file:
                    file.write(text)
            elif step == "interface":
                _bring_up(place)
        libc.call("sethostname", b"cell", 4)
        _build(steps)
        _drop_privileges(next(int(user) for step, user, _ in steps if step == "user"))
        stack.lift_limit()
        os.execve(command[0], command, {name: value for step, name, value in steps if step == "env"})
    except OSError as error:
        raise SystemExit(f"can't build the jail: {error}") from None
