"""Prints what a pip on another machine must know to pick packages for this interpreter."""

from __future__ import annotations

import json
import os
import platform
import sys


def platforms() -> list[str]:
    library, version = platform.libc_ver()
    if library != "glibc":
        return ["musllinux_1_2", "musllinux_1_1"]
    newest = int(version.split(".")[1])
    return [*(f"manylinux_2_{minor}" for minor in range(newest, 4, -1)), "manylinux2014"]


def options() -> list[str]:
    return [
        "--implementation=cp",
        "--python-version=" + ".".join(map(str, sys.version_info[:3])),
        *(f"--platform={name}_{platform.machine()}" for name in platforms()),
    ]


def markers() -> dict[str, str]:
    """Return the values of PEP 508's environment markers."""
    return {
        "implementation_name": sys.implementation.name,
        "implementation_version": platform.python_version(),
        "os_name": os.name,
        "platform_machine": platform.machine(),
        "platform_python_implementation": platform.python_implementation(),
        "platform_release": platform.release(),
        "platform_system": platform.system(),
        "platform_version": platform.version(),
        "python_full_version": platform.python_version(),
        "python_version": ".".join(platform.python_version_tuple()[:2]),
        "sys_platform": sys.platform,
    }


if __name__ == "__main__":
    print(json.dumps({"options": options(), "markers": markers()}))
