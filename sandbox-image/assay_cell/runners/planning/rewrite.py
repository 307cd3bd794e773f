"""Rewrites a test script so that each assert reports for itself."""

from __future__ import annotations

import ast
from typing import Any, TypeVar

from ..probe import PROBE
from .source import DEFINITIONS, FUNCTIONS, Source

RELATIONS: dict[type, str] = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "not in",
}
MAX_SOURCE = 1000
_Node = TypeVar("_Node", bound=ast.AST)


def _at(node: _Node, place: ast.AST) -> _Node:
    return ast.copy_location(node, place)


def _probe(place: ast.AST, method: str, *arguments: ast.expr) -> ast.expr:
    target: ast.expr = _at(ast.Name(PROBE, ast.Load()), place)
    if method:
        target = _at(ast.Attribute(target, method, ast.Load()), place)
    return _at(ast.Call(target, list(arguments), []), place)


def statements(body: list[ast.stmt], enter_definitions: bool = True) -> list[ast.stmt]:
    """List statements and all those within them, without visiting expressions."""
    found = list(body)
    for node in found:
        if enter_definitions or not isinstance(node, DEFINITIONS):
            for field in ("body", "orelse", "finalbody", "handlers", "cases"):
                found += getattr(node, field, ())
    return found


def _has_call(node: ast.expr) -> bool:
    return any(isinstance(inner, ast.Call) for inner in ast.walk(node))


def watch_asserts(source: Source) -> dict[int, str]:
    """Have each assert hand over its values. Return each one's relation, by the node's `id`."""
    relations = {}
    for node in statements(source.tree.body):
        if isinstance(node, ast.Assert):
            relation = relations[id(node)] = _watch(node)
            facts = [_at(ast.Constant(text), node) for text in (source.segment(node)[:MAX_SOURCE], relation)]
            node.msg = _probe(node, "failed", *facts, *([node.msg] if node.msg else []))
    return relations


def _watch(node: ast.Assert) -> str:
    test = node.test
    if isinstance(test, ast.Compare) and len(test.ops) == 1:
        left, right, relation = test.left, test.comparators[0], RELATIONS[type(test.ops[0])]
        is_reversed = relation == "==" and not _has_call(left) and _has_call(right)
        test.left = _probe(left, "expected" if is_reversed else "actual", left)
        test.comparators = [_probe(right, "actual" if is_reversed else "expected", right)]
        return relation
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test.operand = _probe(test, "actual", test.operand)
        return "a false value"
    node.test = _probe(test, "actual", test)
    return "a true value"


def is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and any(
        isinstance(inner, ast.Name) and inner.id == "__name__" for inner in ast.walk(node.test)
    )


def callee(node: ast.AST) -> str:
    """Name the function or method that a call calls."""
    function = getattr(node, "func", None)
    return str(getattr(function, "id", None) or getattr(function, "attr", ""))


class Units:
    """Divides a script into tests, and wraps each in a `with` block that records it.

    An assert is a test, in a `for` loop too. Any other statement that can fail a test is one as a
    whole, since its handlers and conditions must see what they would have seen.
    """

    def __init__(self, source: Source, relations: dict[int, str]) -> None:
        self._source = source
        self._relations = relations
        # Each test's source and comparison, and its id, file and line.
        self.found: list[tuple[str, str]] = []
        self.places: list[tuple[str, str, int]] = []
        self._lines: dict[int, int] = {}
        body = source.tree.body
        self._definitions = {node.name: node for node in body if isinstance(node, DEFINITIONS)}
        self._asserting: set[str] = set()
        while more := {
            n for n, d in self._definitions.items() if n not in self._asserting and self._tests(d.body)
        }:
            self._asserting |= more

    def _tests(self, body: list[ast.stmt]) -> bool:
        """Whether running these statements can fail a test."""
        for node in statements(body):
            if isinstance(node, ast.Assert):
                return True
        return any(self._checks(inner) for node in body for inner in ast.walk(node))

    def _checks(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Raise):
            return "AssertionError" in (callee(node.exc or node), getattr(node.exc, "id", ""))
        if isinstance(node, ast.Call):
            name = callee(node)
            return name in self._asserting or name.startswith("assert") or name in ("raises", "fail")
        return False

    def _is_unit(self, node: ast.stmt) -> bool:
        if isinstance(node, ast.Assert):
            return True
        if isinstance(node, DEFINITIONS):
            return False
        inner = statements([node], enter_definitions=False)
        is_conditional = len(inner) > 1 and not is_main_guard(node)
        exits = [s.value for s in inner if isinstance(s, ast.Expr) and callee(s.value) == "exit"]
        if is_conditional and (exits or any(isinstance(s, ast.Raise) for s in inner)):
            return True
        statuses = [status for call in exits for status in getattr(call, "args", ())]
        return not all(isinstance(status, ast.Constant) for status in statuses) or self._tests([node])

    def wrap_function(self, name: str) -> None:
        definition = self._definitions.pop(name)
        self.wrap(definition.body)

    def wrap(self, body: list[ast.stmt], is_top: bool = False) -> None:
        for position, node in enumerate(body):
            if isinstance(node, ast.For) or is_main_guard(node):
                block: Any = node
                self.wrap(block.body, is_top and not isinstance(node, ast.For))
                self.wrap(block.orelse)
            elif is_top and (name := self._driver(node)):
                self.wrap_function(name)
            elif self._is_unit(node):
                source = self._source
                # Tests that share a line are told apart by their order.
                self._lines[node.lineno] = nth = self._lines.get(node.lineno, 0) + 1
                name = f"{source.path}:{node.lineno}" + (f"#{nth}" if nth > 1 else "")
                self.places.append((name, source.path, node.lineno))
                self.found.append((source.segment(node)[:MAX_SOURCE], self._relations.get(id(node), "")))
                number = _at(ast.Constant(len(self.found) - 1), node)
                body[position] = _at(ast.With([ast.withitem(_probe(node, "", number))], [node]), node)

    def _driver(self, node: ast.stmt) -> str:
        """Name the function that a statement calls, if the script's tests are that function's asserts."""
        if not isinstance(node, ast.Expr) or not isinstance(node.value, ast.Call):
            return ""
        name = getattr(node.value.func, "id", "")
        if name not in self._asserting or type(self._definitions.get(name)) is not FUNCTIONS[0]:
            return ""
        uses = sum(isinstance(n, ast.Name) and n.id == name for n in ast.walk(self._source.tree))
        return name if uses == 1 else ""
