"""Joins the main cell to its peer, which lives in another jail.

The two parents share one socket, and no cell ever holds it. For each run, the main's parent sends
over it the far ends of two fresh socket pairs: the cells' byte stream, and a control line on
which the main cell puts questions to the peer's parent.
"""

from __future__ import annotations

import _socket
import os
import select
import struct

ASK_USAGE, ASK_RESTART = b"u", b"r"
# CPU seconds and ending.
USAGE = struct.Struct("<di")
# The names that `PeerUsage.ending` takes, in the order of the protocol's Ending.
ENDINGS = ("", "exited", "signalled", "cpu", "wall", "memory", "output", "stopped")
RUNNING, EXITED, SIGNALLED, CPU, WALL, MEMORY, OUTPUT, STOPPED = range(8)

_ADDRESS = "/link/socket"
_INHERITED = 3


def wrap(descriptor: int) -> _socket.socket:
    return _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET, 0, descriptor)


def establish(how: str, service: int) -> _socket.socket | None:
    """Meet the other parent. This is over before either jail has run a cell."""
    if how == "none":
        return None
    if how == "inherit":
        return wrap(_INHERITED)
    end = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    if how == "listen":
        end.bind(_ADDRESS)
        os.chmod(_ADDRESS, 0o666)
        end.listen(1)
        _wait(service, [end.fileno()], None)
        accepted = wrap(end._accept()[0])  # type: ignore[attr-defined]
        end.close()
        return accepted
    # The two containers start side by side.
    while end.connect_ex(_ADDRESS):
        _wait(service, [], 0.002)
    return end


def _wait(service: int, others: list[int], seconds: float | None) -> None:
    if service in select.select([service, *others], [], [], seconds)[0]:
        raise SystemExit("the service has gone")


def pair(kind: int) -> tuple[int, int]:
    near, far = _socket.socketpair(_socket.AF_UNIX, kind)
    return near.detach(), far.detach()


def lend(line: _socket.socket, *descriptors: int) -> None:
    """Send descriptors, which may be none."""
    rights = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack(f"{len(descriptors)}i", *descriptors))
    line.sendmsg((b"+",), (rights,) if descriptors else (), _socket.MSG_DONTWAIT)


def give(line: _socket.socket, *descriptors: int) -> None:
    """Send descriptors, and close them here."""
    try:
        lend(line, *descriptors)
    finally:
        for descriptor in descriptors:
            os.close(descriptor)


def take(line: _socket.socket) -> list[int]:
    """Receive descriptors. There are none if the other end refused or has gone."""
    ancillary = line.recvmsg(1, 32, _socket.MSG_CMSG_CLOEXEC)[1]
    return list(memoryview(ancillary[0][2]).cast("i")) if ancillary else []
