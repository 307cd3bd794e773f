"""Prints the options with which a pip on another machine picks wheels for this interpreter."""

from __future__ import annotations

import platform
import sys


def platforms() -> list[str]:
    library, version = platform.libc_ver()
    if library != "glibc":
        return ["musllinux_1_2", "musllinux_1_1"]
    newest = int(version.split(".")[1])
    return [*(f"manylinux_2_{minor}" for minor in range(newest, 4, -1)), "manylinux2014"]


if __name__ == "__main__":
    print("--implementation=cp", f"--python-version={sys.version_info.major}.{sys.version_info.minor}")
    print(*(f"--platform={name}_{platform.machine()}" for name in platforms()))
