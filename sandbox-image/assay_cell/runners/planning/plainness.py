"""Tells tests that only compute on plain values, which two cells run just as one process would.

It is an allow-list: what is not known to be plain is not.
"""

from __future__ import annotations

import ast
import builtins
import sys

from .source import FUNCTIONS

# A test that imports one of these never means the code, even when the package is missing.
_LIBRARIES = """Crypto PIL aiohttp attr attrs boto3 bs4 click cryptography cv2 dateutil django faker fastapi
flask freezegun httpx hypothesis jinja2 lxml matplotlib mock mpl_toolkits networkx nltk nose numpy openpyxl
pandas parameterized polars psutil pydantic pyfakefs pytest_asyncio pytest_mock pytz requests requests_mock
responses scipy seaborn six skimage sklearn sortedcontainers sqlalchemy statsmodels sympy tensorflow
testfixtures time_machine torch typing_extensions yaml"""
LIBRARIES = frozenset(_LIBRARIES.split())

_PURE_MODULES = """__future__ bisect cmath collections copy fractions functools heapq itertools json math
operator re statistics string textwrap typing"""
# Modules of which only these names are plain.
_PARTLY_PURE = {
    "random": "Random choice choices gauss randint random randrange sample shuffle uniform",
    "pytest": "approx fail mark param raises",
    "unittest": "TestCase main",
    "decimal": "Decimal",
    "sys": "maxsize",
}
_IMPURE_BUILTINS = """BaseException KeyboardInterrupt SystemExit __file__ __import__ breakpoint compile
delattr dir eval exec getattr globals hasattr hash id input locals memoryview object open setattr super
vars"""
_PLAIN_TYPES = (int, float, complex, str, bytes, list, tuple, set, dict)
_ATTRIBUTES = {name for cls in _PLAIN_TYPES for name in dir(cls) if name[0] != "_"}
_ATTRIBUTES.update(_PARTLY_PURE["random"].split(), ["parametrize", "most_common", "subTest", "fail"])
_IMPURE_SYNTAX = (ast.AsyncFunctionDef, ast.Await, ast.Global, ast.Nonlocal, ast.Yield, ast.YieldFrom)
# They use a function at once, so it never reaches the code.
_APPLIERS = ("sorted", "sort", "min", "max", "map", "filter", "reduce", "check")


def is_plain(tree: ast.AST) -> bool:
    nodes = list(ast.walk(tree))
    scope = _Scope(nodes)
    return scope.imports_are_plain and all(map(scope.allows, nodes))


class _Scope:
    def __init__(self, nodes: list[ast.AST]) -> None:
        # The module behind each name that an import binds, and the names that are not plain to use.
        self._modules: dict[str, str] = {}
        self._impure = set(_IMPURE_BUILTINS.split())
        self._functions: set[str] = set()
        self._bound: set[str] = set()
        # Nodes that are called, or that a built-in calls at once.
        self._applied: set[int] = set()
        self._strings: list[str] = []
        self.imports_are_plain = True
        for node in nodes:
            self._learn(node)

    def _learn(self, node: ast.AST) -> None:
        match node:
            case ast.Constant(str(text)):
                self._strings.append(text)
            case ast.Name(name, ast.Store()) | ast.arg(name):
                self._impure.discard(name)
                self._bound.add(name)
            case ast.Call(function):
                self._applied.add(id(function))
                if (getattr(function, "id", "") or getattr(function, "attr", "")) in _APPLIERS:
                    self._applied.update(
                        id(value) for value in (*node.args, *(k.value for k in node.keywords))
                    )
            case ast.Assign([ast.Name(name)], ast.Lambda() as function):
                self._functions.add(name)
                self._applied.add(id(function))
            case ast.FunctionDef(name):
                self._functions.add(name)
            case ast.Import(aliases):
                for alias in aliases:
                    top = alias.name.partition(".")[0]
                    self._modules[alias.asname or top] = top
            case ast.ImportFrom(module, aliases):
                for alias in aliases:
                    if not _is_pure(module or "", alias.name):
                        self._impure.add(alias.asname or alias.name)
                        self.imports_are_plain &= alias.name != "*"

    def allows(self, node: ast.AST) -> bool:
        match node:
            case ast.Constant():
                return True
            case ast.Name(name, ast.Load()):
                is_callback = name in self._functions and name not in self._bound
                return name not in self._impure and (not is_callback or id(node) in self._applied)
            case ast.Attribute(owner, name, context):
                return isinstance(context, ast.Load) and self._allows_attribute(
                    getattr(owner, "id", ""), name
                )
            case ast.Lambda():
                return id(node) in self._applied
            case ast.Compare(_, operators, operands):
                is_identity = any(isinstance(operator, ast.Is | ast.IsNot) for operator in operators)
                return not is_identity or all(map(_is_singleton, operands))
            case ast.FunctionDef(name, arguments) if name.startswith("test"):
                # Any parameter that `parametrize` does not fill is a fixture.
                wanted = [argument.arg for argument in arguments.args if argument.arg != "self"]
                return all(any(name in text for text in self._strings) for name in wanted)
            case ast.ClassDef(name, bases, _, body):
                holds_tests = any(isinstance(n, FUNCTIONS) and n.name.startswith("test") for n in body)
                return holds_tests and all("TestCase" in ast.dump(base) for base in bases)
        return not isinstance(node, _IMPURE_SYNTAX)

    def _allows_attribute(self, owner: str, name: str) -> bool:
        if owner in self._modules or (owner in sys.stdlib_module_names and owner not in self._bound):
            return _is_pure(self._modules.get(owner, owner), name)
        is_assertion = name.startswith("assert") and not name.startswith(
            ("assert_", "assertIs", "assertWarn")
        )
        return name in _ATTRIBUTES or name.startswith("assertIsN") or (is_assertion and "Logs" not in name)


def _is_pure(module: str, name: str) -> bool:
    """A module that is neither standard nor a known library is taken for the code's."""
    top = module.partition(".")[0]
    if top in _PARTLY_PURE:
        return module == top and name in _PARTLY_PURE[top].split()
    return top in _PURE_MODULES.split() or not (top in sys.stdlib_module_names or top in LIBRARIES)


def _is_singleton(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) or (isinstance(node, ast.Name) and node.id in vars(builtins))
