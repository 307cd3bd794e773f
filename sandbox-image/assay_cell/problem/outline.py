"""What a verifier's source shows for certain, without an artifact to run it on."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator


def returned_names(source: str, function: str) -> list[str] | None:
    """Return every name that a function can return, or None where its source leaves that open."""
    tree = ast.parse(source)
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == function]
    is_named_again = any(isinstance(node, ast.Name) and node.id == function for node in ast.walk(tree))
    if len(functions) != 1 or functions[0].decorator_list or is_named_again:
        return None
    names: set[str] = set()
    for statement in _returns(functions[0]):
        if not isinstance(statement.value, ast.Dict):
            return None
        for key in statement.value.keys:
            if not (isinstance(key, ast.Constant) and isinstance(key.value, str)):
                return None
            names.add(key.value)
    return sorted(names)


def _returns(node: ast.AST) -> Iterator[ast.Return]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Return):
            yield child
        elif not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _returns(child)


def missing_file(source: str) -> tuple[str, int] | None:
    """Return a path that the context is asked to read and that is not there, with its line."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(
                func=ast.Attribute(value=ast.Name(id="context"), attr="text" | "json" | "csv"),
                args=[ast.Constant(value=str(path))],
            ) if path.startswith(("public/", "private/")) and not os.path.isfile(path):
                return path, node.lineno
    return None
