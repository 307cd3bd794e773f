"""Says what a source defines and calls, in the JSON form of the `Outline` message."""

from __future__ import annotations

import ast
import sys
from typing import Any

from .source import DEFINITIONS, BrokenSuite, Source, Usage


def outline(text: str) -> dict[str, Any]:
    try:
        source = Source("source", _examples(text) if text.lstrip().startswith(">>>") else text)
        source.compile()
        return _printable(_describe(source))  # type: ignore[no-any-return]
    except BrokenSuite as error:
        place, _, reason = str(error).partition(": ")
        return {"syntax_error": _printable(reason), "error_line": int(place.rpartition(" ")[2])}
    except (RecursionError, ValueError):
        return {"syntax_error": "an expression is too large or too deeply nested", "error_line": 1}


def _examples(text: str) -> str:
    """Keep only the source of doctest examples, on the lines where it was."""
    lines = [line.lstrip() for line in text.splitlines()]
    return "\n".join(line[4:] if line.startswith((">>> ", "... ")) else "" for line in lines)


def _describe(source: Source) -> dict[str, Any]:
    body = source.tree.body
    definitions = [node for node in body if isinstance(node, DEFINITIONS)]
    used = {name for node in definitions for name in Usage(node).loaded if name != node.name}
    # A name that is imported from outside the standard library stands for the code under test.
    free = Usage(source.tree).free
    modules = set()
    for node in ast.walk(source.tree):
        if isinstance(node, ast.ImportFrom) and _is_foreign(node.module or ""):
            free |= {alias.name for alias in node.names}
        elif isinstance(node, ast.Import):
            modules |= {alias.asname or alias.name for alias in node.names if _is_foreign(alias.name)}
    nodes = sorted(
        (n for n in ast.walk(source.tree) if isinstance(n, ast.Call)), key=lambda n: (n.lineno, n.col_offset)
    )
    calls = [(_target(node, free, modules), node) for node in nodes]
    return {
        "definitions": [
            {
                "name": node.name,
                "signature": _signature(node),
                "is_class": isinstance(node, ast.ClassDef),
                "is_used": node.name in used,
            }
            for node in definitions
        ],
        "calls": [{"name": name, "arguments": _literals(node)} for name, node in calls if name],
        "asserts": [source.segment(node) for node in body if isinstance(node, ast.Assert)],
    }


def _is_foreign(module: str) -> bool:
    top = module.partition(".")[0]
    return top not in sys.stdlib_module_names and top not in ("pytest", "numpy", "hypothesis")


def _target(call: ast.Call, free: set[str], modules: set[str]) -> str:
    match call.func:
        case ast.Name(name) if name in free:
            return name
        case ast.Attribute(ast.Name(module), name) if module in modules:
            return name
    return ""


def _signature(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> str:
    if isinstance(node, ast.ClassDef):
        return ""
    arguments = f"({ast.unparse(node.args)})"
    return f"{arguments} -> {ast.unparse(node.returns)}" if node.returns else arguments


def _literals(call: ast.Call) -> str:
    arguments = ast.Tuple(call.args, ast.Load())
    try:
        ast.literal_eval(arguments)
    except (ValueError, TypeError, OverflowError):
        return ""
    return "" if call.keywords else ast.unparse(arguments)


def _printable(value: Any) -> Any:
    if isinstance(value, str):
        return value.encode("utf-8", "backslashreplace").decode()
    if isinstance(value, dict):
        return {key: _printable(item) for key, item in value.items()}
    return [_printable(item) for item in value] if isinstance(value, list) else value
