"""Works out the values that a test spells, without running it."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Container
from typing import Any

# No value is built that is longer than this, or has more bits, unless the test writes it out.
_MOST_BUILT = 10_000
_NUMBERS = (bool, int, float)
_SCALARS = (*_NUMBERS, str, type(None))
_MAKERS = {cls.__name__: cls for cls in (dict, float, frozenset, list, set, tuple)}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}


class NotData(Exception):
    """The test has to be run."""


class UsesName(NotData):
    """The first thing in it that is no literal is the name in `args`."""


def value_of(node: ast.expr, rebound: Container[str]) -> Any:
    """Evaluate literals, arithmetic on them, and those built-in collections that are not `rebound`."""

    def evaluate(node: ast.expr | None) -> Any:
        match node:
            case ast.Constant(value) if type(value) in _SCALARS:
                return value
            case ast.List(items):
                return list(map(evaluate, items))
            case ast.Tuple(items):
                return tuple(map(evaluate, items))
            case ast.Set(items):
                # The compiler decides the order in which the items go in.
                list(map(evaluate, items))
                return eval(compile(ast.Expression(node), "", "eval"), dict(_MAKERS))
            case ast.Dict(keys, values):
                return {evaluate(key): evaluate(value) for key, value in zip(keys, values, strict=True)}
            case ast.UnaryOp(sign, operand):
                value = evaluate(operand)
                return _OPERATORS[type(sign)](value)
            case ast.BinOp(left, sign, right):
                return _calculate(type(sign), evaluate(left), evaluate(right))
            case ast.Call(ast.Name(name), arguments, []) if name in _MAKERS and name not in rebound:
                return _MAKERS[name](*map(evaluate, arguments))
            case ast.Name(name):
                raise UsesName(name)
            case ast.Attribute(first) | ast.Call(first) | ast.Compare(first) | ast.Subscript(first):
                evaluate(first)
        raise NotData

    try:
        return evaluate(node)
    except (ArithmeticError, KeyError, RecursionError, TypeError, ValueError):
        raise NotData from None


def _calculate(sign: type, left: Any, right: Any) -> Any:
    if type(left) in _NUMBERS and type(right) in _NUMBERS:
        is_small = sign is not ast.Pow or int(left).bit_length() * abs(right) <= _MOST_BUILT
    elif sign is ast.Mult:
        items, times = (right, left) if type(left) in _NUMBERS else (left, right)
        # A repeated list would be one list in several places.
        is_small = len(items) * times <= _MOST_BUILT and all(type(item) in _SCALARS for item in items)
    else:
        is_small = sign is ast.Add
    if not is_small or type(result := _OPERATORS[sign](left, right)) is complex:
        raise NotData
    return result
