"""Serves the service's requests. Its arguments are written by services/sandbox/internal/workshop."""

from __future__ import annotations

import os
import resource
import sys

from assay_cell.warm import folder, libc, walls, wire
from assay_cell.warm.meter import Cgroup
from assay_cell.workshop import files
from assay_cell.workshop.channel import COLLECT, MARK, PACK, PUT, REFUSAL, RUN, WIPE, Channel
from assay_cell.workshop.command import Bench, Command

OPEN_FILES = 8192


def main() -> None:
    options = dict(argument.split("=", 1) for argument in sys.argv[1:])
    memory, processes = int(options["memory"]), int(options["processes"])
    os.umask(0o022)
    # Whatever started Assay may have left it descriptors, and commands would inherit them.
    os.closerange(3, resource.getrlimit(resource.RLIMIT_NOFILE)[0])
    walls.check_confinement()
    _check_network()
    # Commands run as the same user, and must not reach this process's memory and descriptors.
    libc.prctl(walls.PR_SET_DUMPABLE, 0)
    walls.set_limit(resource.RLIMIT_CORE, 0)
    walls.set_limit(resource.RLIMIT_NOFILE, OPEN_FILES)
    channel = Channel()
    cgroup = Cgroup() if options["cgroup"] else None
    if cgroup:
        cgroup.check(int(options["cgroup"]), processes + 1)
    else:
        walls.set_limit(resource.RLIMIT_NPROC, processes + 1)
        # Runtimes reserve far more than they use, so this is only a backstop between two looks.
        walls.set_limit(resource.RLIMIT_DATA, 2 * memory + (4 << 30))
    listener = walls.install_filter(int(options["seccomp"]), bytes.fromhex(options["filter"]))
    bench, folders = Bench(channel, listener, cgroup, memory // 1024, processes), files.Files()
    channel.send(wire.HELLO, f"{sys.version.split()[0]} {cgroup.version if cgroup else 'rlimit'}".encode())
    channel.flush()
    _serve(channel, bench, folders)


def _check_network() -> None:
    """The filter allows internet sockets here, so there must be nowhere else for them to go."""
    with open("/proc/self/net/route") as four:
        interfaces = {line.split()[0] for line in four} - {"Iface"}
    if os.path.exists("/proc/self/net/ipv6_route"):
        with open("/proc/self/net/ipv6_route") as six:
            interfaces |= {line.split()[-1] for line in six}
    if interfaces - {"lo"}:
        raise SystemExit("an empty network namespace is not in force")


def _used_loopback() -> bool:
    """Connections outlive their processes, and would hold ports that the next job may want."""
    with open("/proc/self/net/dev") as table:
        return any(line.split()[0] == "lo:" and line.split()[2] != "0" for line in table)


def _serve(channel: Channel, bench: Bench, folders: files.Files) -> None:
    # Files get no answer of their own, so the first one that failed is told with the next answer.
    refusal = ""
    while True:
        kind, fields = channel.receive()
        state = b""
        try:
            if kind == PUT:
                files.put(channel, *fields)
            elif kind == MARK:
                folders.mark()
            elif kind == RUN and not refusal:
                Command(bench, fields).run()
                if folders.full():
                    channel.send(wire.EVENT, b"disk")
                state = b"changed" if folders.changed() or _used_loopback() else b"clean"
                folders.unlock()
            elif kind == COLLECT:
                folder.collect(fields, channel.sink, files.WORK)
            elif kind == PACK and not refusal:
                files.pack(channel, fields[0])
            elif kind == WIPE:
                folders.wipe()
                refusal, state = "", b"spent" if _used_loopback() else b"clean"
        except OSError as error:
            if kind not in (PUT, PACK):
                raise
            refusal = refusal or f"{fields[kind == PUT][:200]!r}: {error.strerror or error}"
        if kind not in (PUT, MARK):
            if refusal:
                channel.send(REFUSAL, refusal.encode())
            channel.send(wire.DONE, state)
            channel.flush()
