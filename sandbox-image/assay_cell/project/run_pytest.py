"""Runs pytest as `python -m pytest` would, with Assay's plugin."""

from __future__ import annotations

import os
import signal
import sys
from typing import TYPE_CHECKING

import pytest

from . import bytecode
from .places import PROJECT, read_input

if TYPE_CHECKING:
    from ..contract import ProjectLaunch

_WARM_SECONDS = 300


def main() -> None:
    order: ProjectLaunch = read_input()
    arguments = order.get("arguments", [])
    bytecode.cache_rewriting(order.get("warm", False))
    if order.get("warm"):
        sys.path[0] = str(PROJECT)
        warm(arguments)
    # It loads, with its guards, before any of the project's modules can take the place of another.
    from . import pytest_plugin

    sys.path[0], sys.argv = str(PROJECT), [os.path.join(pytest.__path__[0], "__main__.py"), *arguments]
    sys.exit(pytest.main(arguments, [pytest_plugin]))


def warm(arguments: list[str]) -> None:
    """Collect in a child. However that ends, the run that follows will say so."""
    if os.fork() == 0:
        signal.alarm(_WARM_SECONDS)
        try:
            pytest.main([*arguments, "--collect-only", "-qq"])
        finally:
            os._exit(0)
    os.wait()
    bytecode.keep_modules()
    sys.exit()
