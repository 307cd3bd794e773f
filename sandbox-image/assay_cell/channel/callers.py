"""Tells whose code a frame runs: the tests', or a library's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

TESTS = "the tests"
_MARK = "_assay_tests"


def mark(namespace: dict[str, Any]) -> None:
    """Note that a module with no file holds the tests' own code."""
    namespace[_MARK] = True


def owner(namespace: Mapping[str, Any], folder: str) -> str:
    """Name the module that has these globals. All that are marked, or lie in `folder`, are `TESTS`."""
    name = str(namespace.get("__name__"))
    is_local = str(namespace.get("__file__")).startswith(folder) and not name.startswith("assay_cell.")
    return TESTS if is_local or _MARK in namespace else name
