"""Parsed Python source, and the names that it uses."""

from __future__ import annotations

import ast
import builtins
import io
from types import CodeType

from . import comparisons

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)


class BrokenSuite(Exception):
    """The suite can't be run. The message says where and why."""


def decode(path: str, data: bytes) -> str:
    """Read a file as an editor may have saved it."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-16", "replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        import tokenize

        try:
            return data.decode(tokenize.detect_encoding(io.BytesIO(data).readline)[0])
        except (SyntaxError, UnicodeDecodeError):
            line = data.count(b"\n", 0, error.start) + 1
            raise BrokenSuite(f"{path}, line {line}: the text is not UTF-8") from None


class Source:
    """One file or statement."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.is_dedented = False
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        try:
            try:
                self.tree = ast.parse(text, path)
            except IndentationError:
                import textwrap

                # Pasted tests often keep the indentation of where they came from.
                text, self.is_dedented = textwrap.dedent(text), True
                self.tree = ast.parse(text, path)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise self._broken(error) from error
        self._lines = text.encode("utf-8", "surrogatepass").split(b"\n")

    def _broken(self, error: Exception) -> BrokenSuite:
        if isinstance(error, SyntaxError):
            return BrokenSuite(f"{self.path}, line {error.lineno or 1}: {error.msg}")
        return BrokenSuite(f"{self.path}, line 1: {error or 'too deeply nested'}")

    def segment(self, node: ast.stmt | ast.expr) -> str:
        lines = self._lines[node.lineno - 1 : node.end_lineno]
        lines[-1] = lines[-1][: node.end_col_offset]
        lines[0] = lines[0][node.col_offset :]
        return b"\n".join(lines).decode("utf-8", "replace")

    def without(self, nodes: list[ast.Assert]) -> str:
        """Give the text with some statements blanked, and the others on the lines where they were."""
        lines = list(self._lines)
        for node in reversed(nodes):
            first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
            rest = lines[first][: node.col_offset] + b"pass" + lines[last][node.end_col_offset :]
            lines[first : last + 1] = [rest] + [b""] * (last - first)
        return b"\n".join(lines).decode("utf-8", "replace")

    def compile_tests(self, body: list[ast.stmt] | None = None) -> CodeType:
        """Compile with a guard on each value that is compared. It changes the tree."""
        tree = ast.Module(self.tree.body if body is None else body, [])
        try:
            comparisons.guard_calls(tree)
        except RecursionError as error:
            raise self._broken(error) from error
        comparisons.guard_operators(tree)
        return self.compile(tree.body)

    def compile(self, body: list[ast.stmt] | None = None) -> CodeType:
        tree = self.tree if body is None else ast.Module(body, [])
        try:
            return compile(tree, self.path, "exec", dont_inherit=True, optimize=0)
        except (SyntaxError, ValueError, RecursionError) as error:
            raise self._broken(error) from error


class Usage:
    """What some trees define, use and import."""

    def __init__(self, *trees: ast.AST) -> None:
        self.loaded: set[str] = set()
        self.bound: set[str] = set()
        # The functions and classes among the bound names.
        self.defined: set[str] = set()
        self.attributes: set[str] = set()
        # Names that are called, and names whose attributes are read.
        self.called: set[str] = set()
        # Attributes that are assigned, and the last part of each dotted name in a string, as `patch` takes.
        self.patched: set[str] = set()
        self.dotted: set[str] = set()
        # Modules in full, and those of them that are imported other than with a star.
        self.imports: set[str] = set()
        self.named_imports: set[str] = set()
        for tree in trees:
            self.add(tree)

    def add(self, tree: ast.AST) -> None:
        for node in ast.walk(tree):
            if isinstance(node, ast.Name):
                (self.loaded if isinstance(node.ctx, ast.Load) else self.bound).add(node.id)
            elif isinstance(node, ast.expr_context):
                continue
            elif isinstance(node, ast.Constant):
                if type(node.value) is str and (name := node.value[-80:].rpartition(".")[2]).isidentifier():
                    self.patched.add(name)
            elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                self.called.add(node.func.id)
            elif isinstance(node, ast.Attribute):
                self.attributes.add(node.attr)
                if not isinstance(node.ctx, ast.Load):
                    self.patched.add(node.attr)
                if isinstance(node.value, ast.Name):
                    self.dotted.add(node.value.id)
            elif (
                isinstance(node, (*DEFINITIONS, ast.ExceptHandler, ast.MatchAs, ast.MatchStar)) and node.name
            ):
                self.bound.add(node.name)
                if isinstance(node, DEFINITIONS):
                    self.defined.add(node.name)
            elif isinstance(node, ast.arg):
                self.bound.add(node.arg)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                self._add_import(node)

    def merge(self, other: Usage) -> None:
        for name, found in vars(other).items():
            vars(self)[name] |= found

    def _add_import(self, node: ast.Import | ast.ImportFrom) -> None:
        names = [alias.name for alias in node.names]
        modules = [node.module] if isinstance(node, ast.ImportFrom) and node.module else names
        self.imports.update(modules)
        if names != ["*"]:
            self.named_imports.update(modules)
        self.bound.update((alias.asname or alias.name).partition(".")[0] for alias in node.names)

    @property
    def free(self) -> set[str]:
        """The names that are used, but neither defined nor built in."""
        return {name for name in self.loaded - self.bound if name not in vars(builtins) and name[:2] != "__"}

    @property
    def words(self) -> set[str]:
        return self.loaded | self.attributes

    @property
    def packages(self) -> set[str]:
        return {name.partition(".")[0] for name in self.imports}
