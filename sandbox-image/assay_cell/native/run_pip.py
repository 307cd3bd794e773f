"""Runs pip on the host, also in an environment that has none, and also for another interpreter.

The first argument is the target's environment markers as JSON, and the rest are pip's.
With Docker the host's Python may be as old as 3.8.
"""

from __future__ import annotations

import glob
import importlib
import importlib.util
import json
import os
import runpy
import site
import sys
from typing import Any


def borrow_pip() -> None:
    """Find the pip of the base interpreter, or the wheel that ensurepip would install.

    It runs in this interpreter, and so reads this environment's pip.conf.
    """
    sys.path += site.getsitepackages([sys.base_prefix])
    bundled = os.path.join(os.path.dirname(os.__file__), "ensurepip", "_bundled")
    for folder in (bundled, "/usr/share/python-wheels"):
        sys.path += glob.glob(os.path.join(glob.escape(folder), "pip-*.whl"))


def evaluate_markers_for(target: dict[str, str]) -> None:
    """pip has options to pick wheels for another interpreter, but none to pick dependencies for it."""
    marker = importlib.import_module("pip._vendor.packaging.markers").Marker
    evaluate = marker.evaluate

    def for_target(self: object, environment: dict[str, str] | None = None, *rest: Any, **named: Any) -> Any:
        return evaluate(self, {**(environment or {}), **target}, *rest, **named)

    marker.evaluate = for_target


if __name__ == "__main__":
    if not importlib.util.find_spec("pip"):
        borrow_pip()
    if markers := json.loads(sys.argv.pop(1)):
        evaluate_markers_for(markers)
    runpy.run_module("pip", run_name="__main__", alter_sys=True)
