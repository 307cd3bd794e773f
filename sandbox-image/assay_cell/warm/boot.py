"""Starts the warm parent. Its arguments are written by services/sandbox/internal/jail/spec.go."""

from __future__ import annotations

import gc
import os
import site
import sys

from assay_cell import programs
from assay_cell.warm import attempts, link, stack, walls, wire
from assay_cell.warm.meter import Cgroup
from assay_cell.warm.nursery import Nursery
from assay_cell.warm.parent import Parent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assay_cell.warm.child import Programs

PACKAGES = "/packages"
# Most candidates import one of these, which would cost more than all the rest of a run.
COMMON_MODULES = ("collections", "copy", "functools", "heapq", "itertools", "math", "re", "string", "typing")


def main() -> None:
    if stack.lift_limit():
        os.execv(sys.executable, sys.orig_argv)
    stack.keep_usual_thread_size()
    options = dict(argument.split("=", 1) for argument in sys.argv[1:])
    is_peer, preload = options["role"] == "peer", options["preload"].split()
    memory, processes = int(options["memory"]), int(options["processes"])
    _settle_interpreter(options["keep"].split(","))

    walls.check_confinement()
    walls.confine()
    service = wire.Wire()
    cgroup = Cgroup() if options["cgroup"] else None
    if cgroup:
        cgroup.check(int(options["cgroup"]), processes + 1)
        if "cores" in options:
            cgroup.check_cores(int(options["cores"]))
    listener = walls.install_filter(int(options["seccomp"]), bytes.fromhex(options["filter"]))

    mains = _load_programs(is_peer)
    has_packages = bool(preload) or os.path.isdir(PACKAGES)
    if has_packages:
        _load_packages(preload, listener)
    if not cgroup:
        walls.limit_without_cgroups(memory, processes + 1)
    attempts.watch()

    other = link.establish(options["link"], service.source)
    nursery = Nursery(service, mains, is_peer, has_packages)
    parent = Parent(service, nursery, listener, cgroup, memory // 1024, processes)
    # A collection in a cell would touch, and so copy, every object that it inherited.
    gc.freeze()
    facts = f"{sys.version.split()[0]} {cgroup.version if cgroup else 'rlimit'} {listener >= 0}"
    service.send(wire.HELLO, b" ".join((facts.encode(), *mains)))
    service.flush()
    if is_peer and other is not None:
        parent.serve_peer(other)
    else:
        parent.serve_main(other)


def _settle_interpreter(variables: list[str]) -> None:
    """Make it look the same on every backend, and like one that `site` has set up."""
    sys.argv[:] = [""]
    sys.path.remove("")
    for name in os.environ.keys() - variables:
        del os.environ[name]
    os.umask(0o022)
    site.setquit()
    site.setcopyright()
    site.sethelper()
    # The first call builds every class of the syntax tree, which takes longer than a whole cell.
    compile("", "", "exec")


def _load_programs(is_peer: bool) -> Programs:
    for name in COMMON_MODULES:
        __import__(name)
    files = sorted(os.listdir(programs.__path__[0]))
    names = [name[:-3] for name in files if name.endswith(".py") and not name.startswith("_")]
    return {
        name.encode(): __import__(f"{programs.__name__}.{name}", fromlist=["main"]).main
        for name in names
        if not (is_peer and name in programs.MAIN_ONLY)
    }


def _load_packages(preload: list[str], listener: int) -> None:
    """Import other people's code behind the filter. A child refuses blocked calls meanwhile."""
    pid = os.fork()
    while not pid:
        if listener < 0:
            os._exit(0)
        walls.refuse_call(listener)
    try:
        site.addsitedir(PACKAGES)
        os.environ["PYTHONPATH"] += f":{PACKAGES}"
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
