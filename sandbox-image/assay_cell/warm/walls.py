"""The walls that the parent puts around itself, once, and that every cell inherits."""

from __future__ import annotations

import ctypes
import errno
import os
import resource
import struct

from assay_cell.warm import libc

PR_SET_DUMPABLE = 4
OPEN_FILES = 1024

_SET_MODE_FILTER = 1
_FLAG_NEW_LISTENER = 8
_NOTIFY = struct.pack("<HBBI", 6, 0, 0, 0x7FC00000)
_REFUSE = struct.pack("<HBBI", 6, 0, 0, 0x00050000 | errno.EPERM)
_NOTIF_RECV = 0xC0502100
_NOTIF_SEND = 0xC0182101


def check_confinement() -> None:
    """Refuse to serve unless the backend's walls are really in force."""
    with open("/proc/self/status") as lines:
        status = {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}
    walls = {
        "a PID namespace": os.getpid() == 1,
        "a user other than root": os.getuid() != 0,
        "dropping capabilities": not any(int(status[name], 16) for name in ("CapPrm", "CapEff", "CapBnd")),
        "no_new_privs": status.get("NoNewPrivs") == "1",
        "a read-only root": bool(os.statvfs("/").f_flag & os.ST_RDONLY),
    }
    for name, holds in walls.items():
        if not holds:
            raise SystemExit(f"{name} is not in force")


def set_limit(which: int, value: int) -> None:
    hard = resource.getrlimit(which)[1]
    if hard != resource.RLIM_INFINITY:
        value = min(value, hard)
    resource.setrlimit(which, (value, value))


def confine() -> None:
    """Put the parent's memory and descriptors out of reach of cells, which run as the same user."""
    libc.prctl(PR_SET_DUMPABLE, 0)
    set_limit(resource.RLIMIT_CORE, 0)
    set_limit(resource.RLIMIT_NOFILE, OPEN_FILES)


def limit_without_cgroups(memory: int, tasks: int) -> None:
    set_limit(resource.RLIMIT_NPROC, tasks)
    # Thread stacks and libraries reserve far more than they use, so this is only a backstop
    # for the time between two of the parent's looks at the memory in use.
    set_limit(resource.RLIMIT_AS, 2 * memory + (1 << 30))


def install_filter(seccomp_call: int, program: bytes) -> int:
    """Install the seccomp filter, and return the descriptor on which it reports blocked calls, or -1."""

    def install(code: bytes, flags: int) -> int:
        buffer = ctypes.create_string_buffer(code)
        header = struct.pack("HP", len(code) // 8, ctypes.addressof(buffer))
        return libc.call("syscall", seccomp_call, _SET_MODE_FILTER, flags, header)

    try:
        return install(program, _FLAG_NEW_LISTENER)
    except OSError:
        # A process has one listener at most, and WSL and LXD take it. The same calls are refused.
        install(program.replace(_NOTIFY, _REFUSE), 0)
        return -1


def refuse_call(listener: int) -> int:
    """Fail the call that the filter holds, and return its number, or -1 if its caller has died."""
    notice = ctypes.create_string_buffer(80)
    try:
        libc.call("ioctl", listener, _NOTIF_RECV, notice)
        cookie, number = struct.unpack_from("<Q8xi", notice)
        libc.call("ioctl", listener, _NOTIF_SEND, struct.pack("<QqiI", cookie, 0, -errno.EPERM, 0))
    except OSError:
        return -1
    return int(number)
