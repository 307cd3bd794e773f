"""Measures a cell's whole process tree from outside it."""

from __future__ import annotations

import contextlib
import os
import time

from assay_cell.warm.wire import private_buffer

_ROOT = "/sys/fs/cgroup/"
_TICK = 1 / os.sysconf("SC_CLK_TCK")
_PAGE_KIB = os.sysconf("SC_PAGESIZE") // 1024


def _read(name: str) -> str:
    with open(_ROOT + name) as file:
        return file.read().strip()


class Counter:
    """A number in a cgroup's file, which grows over the life of the jail."""

    def __init__(self, path: str, label: bytes = b"") -> None:
        self.descriptor = os.open(_ROOT + path, os.O_RDONLY)
        self._index = os.pread(self.descriptor, 1024, 0).split().index(label) + 1 if label else 0
        self._last = self.read()

    def read(self) -> int:
        return int(os.pread(self.descriptor, 1024, 0).split()[self._index])

    def grew(self) -> bool:
        last, self._last = self._last, self.read()
        return self._last > last


class Cgroup:
    """The jail's cgroup, which both backends show read-only in the usual place."""

    def __init__(self) -> None:
        if os.path.exists(_ROOT + "cgroup.controllers"):
            self.version, self._unit = "cgroup-v2", 1e-6
            self._cpu = Counter("cpu.stat", b"usage_usec")
            self.kills = Counter("memory.events", b"oom_kill")
            self.refused_forks = Counter("pids.events", b"max")
            self._limits = ("memory.max", "pids.max")
            self._quota: tuple[str, ...] = ("cpu.max",)
        else:
            self.version, self._unit = "cgroup-v1", 1e-9
            self._cpu = Counter("cpuacct/cpuacct.usage")
            self.kills = Counter("memory/memory.oom_control", b"oom_kill")
            self.refused_forks = Counter("pids/pids.events", b"max")
            self._limits = ("memory/memory.limit_in_bytes", "pids/pids.max")
            self._quota = ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")

    def check(self, memory: int, tasks: int) -> None:
        """Refuse to serve if a limit was dropped on the way, as Docker does without an error."""
        for name, wanted in zip(self._limits, (memory, tasks), strict=True):
            if (found := _read(name)) != str(wanted):
                raise SystemExit(f"the limit {name} is {found}, not {wanted}")

    def check_cores(self, cores: int) -> None:
        quota, period = " ".join(map(_read, self._quota)).split()
        if quota != str(cores * int(period)):
            raise SystemExit(f"the CPU quota is {quota} in {period}, not {cores} cores")

    def cells_cpu(self) -> float:
        """Return the CPU seconds of everything that has run in the jail but the parent."""
        # Reading its own clock first brings the parent's share of the counter up to date.
        own = time.process_time()
        return self._cpu.read() * self._unit - own


class Census:
    """Counts what is alive in the jail through /proc."""

    def __init__(self) -> None:
        # A process chooses its own name, which makes the name task data.
        self._scratch = private_buffer(4096)
        self._own_cpu: dict[str, float] = {}
        self._waited: dict[str, float] = {}

    def reset(self) -> None:
        self._own_cpu.clear()
        self._waited.clear()

    def take(self, reaped_cpu: float, memory_kib: int) -> tuple[float, int, int]:
        """Return the tree's CPU seconds, its tasks, and its memory in KiB."""
        cpu, tasks = reaped_cpu, 0
        resident = {}
        for pid in self._processes():
            try:
                fields = self._after(f"/proc/{pid}/stat", b")")
                own = time.clock_gettime(~int(pid) << 3 | 2)
            except OSError:
                continue
            self._own_cpu[pid] = own
            cpu += own + (int(fields[13]) + int(fields[14])) * _TICK
            tasks += int(fields[17])
            resident[pid] = int(fields[21]) * _PAGE_KIB
        memory = sum(resident.values())
        if memory > memory_kib:
            memory = sum(self._share(pid, size) for pid, size in resident.items())
        # Nobody is credited with the time of a child whose parent ignores SIGCHLD.
        return max(cpu, sum(self._own_cpu.values())), tasks, memory

    def waited(self) -> float:
        """Return the longest that any task has been ready to run without a core, since the last call."""
        longest = 0.0
        for pid in self._processes():
            with contextlib.suppress(OSError):
                for task in os.listdir(f"/proc/{pid}/task"):
                    total = int(self._after(f"/proc/{pid}/task/{task}/schedstat", b"")[1]) / 1e9
                    longest = max(longest, total - self._waited.get(task, 0.0))
                    self._waited[task] = total
        return longest

    def _processes(self) -> list[str]:
        return [name for name in os.listdir("/proc") if name.isdigit() and name != "1"]

    def _share(self, pid: str, resident: int) -> int:
        """Count memory that processes share only once. This is slow, so it waits until it matters."""
        try:
            return int(self._after(f"/proc/{pid}/smaps_rollup", b"\nPss:")[0])
        except PermissionError:
            return resident
        except OSError:
            return 0

    def _after(self, path: str, mark: bytes) -> list[bytes]:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            size = os.readv(descriptor, (self._scratch,))
        finally:
            os.close(descriptor)
        start = self._scratch.rfind(mark, 0, size) if mark else 0
        if start < 0:
            raise ProcessLookupError(path)
        return self._scratch[start + len(mark) : size].split()
