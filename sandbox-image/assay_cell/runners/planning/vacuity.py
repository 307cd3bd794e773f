"""Finds tests that pass whatever the code does."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator

from .rewrite import callee, statements
from .source import FUNCTIONS, Usage

TUPLE = "asserts a tuple, which is always true: take the brackets from around the test and its message"
UNASSERTED = "compares values and asserts nothing: write `assert` before the comparison"
UNCONNECTED = "never calls the code"
SKIPPED = "is always skipped"
# The code can't be reached through these.
_INERT = {"math", "pytest", "unittest", "self", "TestCase", "approx"}
_REACHING = {"eval", "exec", "__import__", "open", "globals", "compile"}


def reasons(tree: ast.Module, entry: str) -> Iterator[str]:
    """For each test, yield why it tests nothing, or else "". One idle assert among others gives both."""
    whole = Usage(tree)
    imported = {
        (alias.asname or alias.name).partition(".")[0]
        for node in statements(tree.body)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    inert = _INERT - {entry}
    # In tests that use no other name, a built-in one may be the code's.
    if (whole.free | imported) - _INERT - {"*"} or "check" in whole.defined:
        inert |= vars(builtins).keys() - _REACHING - {entry}
    functions = [n for n in statements(tree.body) if isinstance(n, FUNCTIONS) and n.name.startswith("test")]
    inside = {id(inner) for function in functions for inner in statements(function.body)}
    hooks = [
        n for n in statements(tree.body) if isinstance(n, FUNCTIONS) and n.name.startswith(("test", "check"))
    ]
    given = imported | {argument.arg for hook in hooks for argument in hook.args.args}
    is_unconnected = (
        whole.loaded - (whole.bound - given - {entry}) <= inert and "load_tests" not in whole.defined
    )

    for function in functions:
        yield from (UNCONNECTED,) if is_unconnected else _of_function(function, inert - given | {"self"})
    for node in statements(tree.body):
        if id(node) in inside or not _checks(node):
            continue
        if _asserts_tuple(node):
            yield TUPLE
        elif is_unconnected:
            yield UNCONNECTED
        elif not isinstance(getattr(node, "test", None), ast.Constant):
            yield ""


def _asserts_tuple(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assert) and isinstance(node.test, ast.Tuple) and bool(node.test.elts)


def _checks(node: ast.stmt) -> bool:
    """Whether a statement may be meant to fail a test."""
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Call | ast.Await) and callee(node.value) not in (
            "print",
            "main",
            "check",
        )
    return isinstance(node, ast.Assert | ast.Raise | ast.With | ast.AsyncWith)


def _of_function(function: ast.FunctionDef | ast.AsyncFunctionDef, inert: set[str]) -> Iterator[str]:
    body, usage = statements(function.body), Usage(*function.body)
    checks = [node for node in body if _checks(node)]
    results = [node.value for node in body if isinstance(node, ast.Return | ast.Expr)]
    has_inputs = len(function.args.args) > ("self" in usage.loaded) or any(
        isinstance(node, ast.Attribute)
        and getattr(node.value, "id", "") == "self"
        and node.attr[:6] != "assert"
        for node in ast.walk(function)
    )
    imports = any(isinstance(node, ast.Import | ast.ImportFrom) for node in body)
    if any(callee(d) == "skip" or getattr(d, "attr", "") == "skip" for d in function.decorator_list):
        yield SKIPPED
    elif any(map(_asserts_tuple, checks)):
        yield TUPLE
        if not all(map(_asserts_tuple, checks)):
            yield ""
    elif not checks and any(isinstance(n, ast.Compare) for r in results if r for n in ast.walk(r)):
        yield UNASSERTED
    elif usage.loaded - usage.bound <= inert and not (has_inputs or imports or function.decorator_list):
        yield UNCONNECTED
    else:
        yield ""
