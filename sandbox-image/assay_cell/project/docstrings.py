"""Gives doctests the examples that the base has. They are tests, though they stand in files of code."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from .places import BASE, PROJECT


def restore(items: Iterable[Any]) -> None:
    for item in items:
        if getattr(item, "dtest", None) is None:
            continue
        import doctest

        with suppress(OSError, SyntaxError, ValueError):
            base = BASE / Path(item.reportinfo()[0]).relative_to(PROJECT)
            source = base.read_text(encoding="utf-8")
            docstring = _find(ast.parse(source), item.dtest) if base.suffix == ".py" else source
            if examples := doctest.DocTestParser().get_examples(docstring):
                item.dtest.examples = examples


def _find(node: Any, test: Any) -> str:
    for name in filter(None, test.name[len(test.globs["__name__"]) :].split(".")):
        found = [
            inner for inner in ast.walk(node) if inner is not node and getattr(inner, "name", "") == name
        ]
        definitions = [inner for inner in found if isinstance(inner, ast.stmt)]
        if not definitions:
            return ""
        node = next(filter(ast.get_docstring, definitions), definitions[0])  # type: ignore[arg-type]
    return ast.get_docstring(node, clean=False) or ""
