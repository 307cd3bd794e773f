"""Prints where this interpreter keeps its parts, so that a jail can show those and nothing else."""

from __future__ import annotations

import contextlib
import ctypes
import glob
import json
import os
import sys
import sysconfig


def libraries() -> list[str]:
    """Return every name of every shared library that the standard library's extensions need."""
    for folder in sys.path:
        for extension in glob.glob(os.path.join(glob.escape(folder), "*.so")):
            with contextlib.suppress(OSError):
                ctypes.CDLL(extension)
    with open("/proc/self/maps") as maps:
        mapped = {line[line.index("/") : -1] for line in maps if "/" in line and ".so" in line}
    # The loader asks for a library by the name of a link to it.
    folders = {os.path.dirname(path) for path in mapped}
    names = (os.path.join(folder, name) for folder in folders for name in os.listdir(folder))
    return sorted(
        name
        for name in names
        if name in mapped or (os.path.islink(name) and os.path.realpath(name) in mapped)
    )


if __name__ == "__main__":
    zone_folders = (sysconfig.get_config_var("TZPATH") or "").split(os.pathsep)
    facts = {
        "executable": os.path.realpath(getattr(sys, "_base_executable", sys.executable)),
        "launcher": sys.executable,
        "version": sys.version_info[:3],
        "prefix": os.path.realpath(sys.base_prefix),
        "folders": [os.path.realpath(folder) for folder in sys.path if os.path.isdir(folder)],
        "libraries": libraries(),
        "timezones": next(filter(os.path.isdir, zone_folders), ""),
    }
    print(json.dumps(facts))
