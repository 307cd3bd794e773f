"""Starts the warm parent. Its arguments are written by services/sandbox/internal/jail/spec.go."""

from __future__ import annotations

import gc
import os
import site
import sys

from assay_cell import programs
from assay_cell.warm import attempts, walls, wire
from assay_cell.warm.link import establish
from assay_cell.warm.meter import Cgroup
from assay_cell.warm.parent import Parent

PACKAGES = "/packages"
# Most candidates import one of these, which would cost more than all the rest of a run.
COMMON_MODULES = ("collections", "copy", "functools", "heapq", "itertools", "math", "re", "string", "typing")


def main() -> None:
    options = dict(argument.split("=", 1) for argument in sys.argv[1:])
    sys.argv[:] = [""]
    sys.path.remove("")
    for name in os.environ.keys() - options["keep"].split(","):
        del os.environ[name]
    os.umask(0o022)

    walls.check_confinement()
    walls.confine()
    service = wire.Wire()
    memory, processes = int(options["memory"]), int(options["processes"])
    cgroup = None
    if options["cgroup"]:
        cgroup = Cgroup()
        cgroup.check(int(options["cgroup"]), processes + 1)
        if "cores" in options:
            cgroup.check_cores(int(options["cores"]))
    listener = walls.install_filter(int(options["seccomp"]), bytes.fromhex(options["filter"]))

    site.setquit()
    site.setcopyright()
    site.sethelper()
    if options["preload"] or os.path.isdir(PACKAGES):
        _load_packages(options["preload"].split(), listener)
    if not cgroup:
        walls.limit_without_cgroups(memory, processes + 1)
    for name in COMMON_MODULES:
        __import__(name)
    names = [
        name[:-3] for name in os.listdir(programs.__path__[0]) if name.endswith(".py") and name[0] != "_"
    ]
    mains = {
        name.encode(): __import__(f"{programs.__name__}.{name}", fromlist=["main"]).main for name in names
    }
    attempts.watch()
    # The first call builds every class of the syntax tree, which takes longer than a whole cell.
    compile("", "", "exec")

    other = establish(options["link"], service.source)
    parent = Parent(service, mains, listener, cgroup, memory // 1024, processes)
    # A collection in a cell would touch, and so copy, every object that it inherited.
    gc.freeze()
    hello = (sys.version.split()[0], cgroup.version if cgroup else "rlimit", str(listener >= 0), *names)
    service.send(wire.HELLO, " ".join(hello).encode())
    service.flush()
    if options["role"] == "peer" and other is not None:
        parent.serve_peer(other)
    else:
        parent.serve_main(other)


def _load_packages(preload: list[str], listener: int) -> None:
    """Import other people's code behind the filter. A child refuses blocked calls meanwhile."""
    pid = os.fork()
    while not pid:
        if listener < 0:
            os._exit(0)
        walls.refuse_call(listener)
    try:
        site.addsitedir(PACKAGES)
        for name in preload:
            __import__(name)
        if "numpy" in sys.modules:
            __import__("numpy.random")
    except Exception as error:
        raise SystemExit(f"can't preload: {error!r}") from None
    finally:
        os.kill(pid, 9)
        os.waitpid(pid, 0)
    sys.stdout.flush()
