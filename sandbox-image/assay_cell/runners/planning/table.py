"""Turns tests into data, where each is one call with literal arguments and a literal answer.

It is an allow-list: a test that is not known to mean just that stays a test to run.
"""

from __future__ import annotations

import ast
import builtins
import sys
from binascii import b2a_base64
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from .. import closed
from .literals import NotData, UsesName, value_of
from .rewrite import MAX_SOURCE, RELATIONS
from .source import BrokenSuite, Source, Usage

if TYPE_CHECKING:
    from ...contract import Row, Table

# A long file is parsed so many lines at a time, since its tree takes a hundred times its size.
_LINES_AT_ONCE = 2000
_RESERVED = sys.stdlib_module_names | vars(builtins).keys()


def as_text(data: bytes) -> str:
    """Write the value of a field of bytes."""
    return b2a_base64(data, newline=False).decode()


def is_inert(node: ast.stmt) -> bool:
    """Whether a statement beside the tests does nothing but bind a name."""
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Import() | ast.ImportFrom(level=0):
            usage = Usage(node)
            return usage.packages <= sys.stdlib_module_names and "*" not in usage.bound
        case ast.FunctionDef(_, arguments, _, []):
            return not any(isinstance(inner, ast.Call) for inner in ast.walk(arguments))
        case ast.Assign([ast.Name()], value):
            return all(isinstance(n, ast.Constant | ast.Dict | ast.List | ast.Load) for n in ast.walk(value))
    return False


class Tabulator:
    """Makes the rows of one suite, which all call the same function."""

    def __init__(self, entry: str, rebound: set[str]) -> None:
        self.function = self._entry = entry
        # The names that the suite binds for itself.
        self._rebound = rebound - {entry}
        self._aliases = {entry}

    def row(self, source: Source, node: ast.stmt) -> Row:
        """Raises `NotData`."""
        if not isinstance(node, ast.Assert):
            raise NotData
        row: Row = {"source": source.segment(node)[:MAX_SOURCE]}
        try:
            self._read_test(node.test, row)
        except UsesName as use:
            name = use.args[0]
            # A module has names of its own, such as `__file__`.
            if name in self or name in _RESERVED or (name[:2] == "__" and name.strip("_")):
                raise
            return {**row, "relation": "name", "name": name}
        if node.msg:
            row["message"] = str(self._value(node.msg))[:MAX_SOURCE]
        return row

    def __contains__(self, name: object) -> bool:
        """Whether a name is not the built-in one. With no entry point, the code may define any."""
        return not self._entry or name in self._rebound or name in self._aliases

    def _value(self, node: ast.expr) -> Any:
        return value_of(node, self)

    def _read_test(self, test: ast.expr, row: Row) -> None:
        """Fill the row in, in the order in which Python would come to each part."""
        match test:
            case ast.Constant(value) if value:
                row.update({"relation": "a true value", "expected": as_text(closed.dumps(self._value(test)))})
            case ast.Compare(
                ast.Call(ast.Name("abs"), [ast.BinOp(call, ast.Sub(), middle)], []), [ast.Lt()], [most]
            ):
                if "abs" in self:
                    raise NotData
                self._read_call(call, row)
                numbers = self._value(middle), self._value(most)
                if any(type(number) is not float or number - number for number in numbers):
                    raise NotData
                row.update(
                    {
                        "relation": "near",
                        "expected": as_text(closed.dumps(numbers[0])),
                        "tolerance": numbers[1],
                    }
                )
            case ast.Compare(left, [ast.Eq()], [right]) if not self._is_call(left):
                self._read_expected(left, "==", row)
                self._read_call(right, row)
            case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot() as sign], [right]):
                self._read_call(left, row)
                self._read_expected(right, RELATIONS[type(sign)], row)
            case ast.UnaryOp(ast.Not(), call):
                self._read_call(call, row)
                row["relation"] = "a false value"
            case _:
                self._read_call(test, row)
                row["relation"] = "a true value"

    def _is_call(self, node: ast.expr) -> bool:
        match node:
            case ast.Call(ast.Name(name)) if name not in self._rebound:
                if not self.function and name not in _RESERVED and name[:2] != "__":
                    self.function = name
                    self._aliases.add(name)
                return name in self._aliases
        return False

    def _read_call(self, node: ast.expr, row: Row) -> None:
        if not (self._is_call(node) and isinstance(node, ast.Call)):
            self._value(node)
            raise NotData
        arguments = [self._value(argument) for argument in node.args]
        keywords = {keyword.arg or "": self._value(keyword.value) for keyword in node.keywords}
        if "" in keywords or len(keywords) < len(node.keywords):
            raise NotData
        row["call"] = as_text(closed.dump_call(arguments, keywords))

    def _read_expected(self, node: ast.expr, relation: str, row: Row) -> None:
        expected = self._value(node)
        if relation.startswith("is") and expected is not None and type(expected) is not bool:
            raise NotData
        row.update({"relation": relation, "expected": as_text(closed.dumps(expected))})

    def script(self, path: str, text: str, style: str) -> Table | None:
        """Make a table of a file of asserts, with or without `check(candidate)`, if every one is data."""
        rows: list[Row] = []
        seen: dict[int, int] = {}
        try:
            for source, node, offset in self._asserts(path, text, style):
                rows.append(row := self.row(source, node))
                line = row["line"] = offset + node.lineno
                # Tests that share a line are told apart by their order.
                nth = seen[line] = seen.get(line, 0) + 1
                row["id"] = f"{path}:{line}" + (f"#{nth}" if nth > 1 else "")
                if row["relation"] == "name":
                    return None
        except (BrokenSuite, NotData):
            return None
        is_used = any("call" in row for row in rows)
        return {"function": self.function, "rows": rows, "is_script": True} if is_used else None

    def _asserts(self, path: str, text: str, style: str) -> Iterator[tuple[Source, ast.stmt, int]]:
        """Yield each test in the order in which it would run, with the number of lines before its source."""
        check = None
        for offset, part in _parts(text):
            source = Source(path, part)
            for node in source.tree.body:
                bound = set() if isinstance(node, ast.Assert) else Usage(node).bound
                if isinstance(node, ast.Assert):
                    yield source, node, offset
                elif isinstance(node, ast.FunctionDef) and node.name == "check" and not check:
                    check = source, node, offset
                elif (
                    isinstance(node, ast.FunctionDef)
                    or not is_inert(node)
                    or bound & {"check", *self._aliases}
                ):
                    raise NotData
                else:
                    self._rebound |= bound
        if not check:
            if style == "CHECK":
                raise NotData
            return
        source, node, offset = check
        if not self._entry or node.decorator_list or not (parameter := ast.unparse(node.args)).isidentifier():
            raise NotData
        self._aliases.add(parameter)
        for inner in node.body:
            if not (isinstance(inner, ast.Expr) and isinstance(inner.value, ast.Constant)):
                yield source, inner, offset


def _parts(text: str) -> Iterator[tuple[int, str]]:
    """Cut before an assert. A cut inside a statement leaves a part that does not parse."""
    lines, start = text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 0
    for number, line in enumerate(lines):
        if number - start >= _LINES_AT_ONCE and line.startswith("assert "):
            yield start, "\n".join(lines[start:number])
            start = number
    yield start, "\n".join(lines[start:])
