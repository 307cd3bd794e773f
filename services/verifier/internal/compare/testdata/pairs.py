"""Prints seeded pairs of values, many of them equal, with what Python says of each pair."""

import collections
import enum
import json
import random
import sys

from assay_cell.runners import closed
from assay_cell.runners.digest import digest
from assay_cell.runners.results import _Shower


class Anything(int):
    def __eq__(self, other):
        return True

    __hash__ = int.__hash__


rng = random.Random(int(sys.argv[1]))
NUMBERS = [
    0,
    1,
    -1,
    2,
    255,
    2**31,
    -(2**31),
    2**53,
    2**53 + 1,
    2**63,
    -(2**63),
    2**64,
    10**22,
    10**23,
    3**7000,
]
FLOATS = [
    0.0,
    -0.0,
    0.1,
    0.5,
    1e-5,
    1e-4,
    1e15,
    1e16,
    1e22,
    1e23,
    5e-324,
    float("inf"),
    float("-inf"),
    float("nan"),
]
LETTERS = [
    "a",
    "1",
    "'",
    '"',
    "\\",
    ",",
    ":",
    "\n",
    "\0",
    "\x7f",
    "\xa0",
    "é",
    "\ud800",
    "\ufffd",
    "\u200b",
    "😀",
]
ODD = [
    Anything(1),
    collections.Counter("a"),
    enum.IntEnum("E", "A").A,
    b"a",
    bytearray(b"a"),
    1j,
    ...,
    range(2),
]


def make(depth, hashable=False):
    kind = rng.randrange(10 if depth else 5)
    if kind < 5:
        text = "".join(rng.choices(LETTERS, k=rng.randrange(4)))
        odd = rng.choice(ODD) if rng.random() < 0.1 and not hashable else None
        return [rng.choice(NUMBERS), rng.choice(FLOATS), text, rng.random() < 0.5, odd][kind]
    cls = rng.choice([tuple, frozenset] if hashable else [list, tuple, set, frozenset, dict])
    size = rng.randrange(4)
    if cls is dict:
        return {make(depth - 1, True): make(depth - 1) for _ in range(size)}
    return cls(make(depth - 1, hashable or cls in (set, frozenset)) for _ in range(size))


def vary(value, hashable=False):
    """Return a fresh value of another class, in another order, or with one part changed."""
    cls = type(value)
    if rng.random() < 0.03:
        return make(1, hashable)
    if cls is dict:
        return {vary(k, True): vary(v) for k, v in rng.sample(list(value.items()), len(value))}
    if cls in (set, frozenset):
        return rng.choice([frozenset] if hashable else [set, frozenset])(vary(item, True) for item in value)
    if cls in (list, tuple):
        return (tuple if rng.random() < 0.1 else cls)(vary(item, hashable) for item in value)
    if cls in (bool, int, float):
        try:
            same = rng.choice([float, int, cls, bool if value in (0, 1) else cls])(value)
            return float(repr(same)) if type(same) is float else same
        except (OverflowError, ValueError):
            return value + 0
    return value


def is_closed(value):
    if type(value) is dict:
        return all(map(is_closed, [*value, *value.values()]))
    if type(value) in (list, tuple, set, frozenset):
        return all(map(is_closed, value))
    return type(value) in (type(None), bool, int, float, str)


def is_in_order(value):
    """Whether Python shows it in an order that does not depend on hashes."""
    if type(value) in (set, frozenset, dict) and len(value) > 1:
        return False
    items = [*value, *value.values()] if type(value) is dict else value
    return type(value) not in (list, tuple, set, frozenset, dict) or all(map(is_in_order, items))


pairs = [(a := make(3), vary(a)) for _ in range(int(sys.argv[2]))]
pairs += [
    (1, True),
    (True, 1.0),
    (list(range(99)), {3, 1, 2}),
    ("x" * 999, [[[[[[1]]]]]]),
    (7**300, {"b": 1, "a": (2,)}),
]
for a, b in pairs:
    whole = is_closed([a, b])
    row = {"a": closed.dumps(a).hex(), "b": closed.dumps(b).hex(), "closed": whole}
    if whole:
        row |= {"equal": a == b, "true": bool(a), "digest": digest(a).hex()}
        row["shown"] = _Shower(False).repr(a) if is_in_order(a) else ""
    print(json.dumps(row))
