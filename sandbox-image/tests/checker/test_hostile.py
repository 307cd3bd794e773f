"""The checker's decoder, given messages that no honest candidate sends."""

import collections
import dataclasses
import enum
import json
import random
import sys
import unittest

import pytest
from samples import cross, link, value

from assay_cell.channel import guard, plain
from assay_cell.channel.errors import Interruption, Malformed
from assay_cell.channel.handles import Handle
from assay_cell.channel.mirrors import Mirror
from assay_cell.channel.values import BY_TAG, kind_of

WORDS = [*BY_TAG, "ref", "class", "named", "builtin", "new", "known", "value", "twin", "derived", "handle"]
WORDS += ["os", "system", "builtins", "eval", "type", "object", "unittest.case", "SkipTest", "__class__"]


@dataclasses.dataclass
class Point:
    x: int


class Failure(KeyError):
    pass


class Stack(list):
    pass


def honest(rng):
    objects = [Point(1), Point, Failure("x"), OSError(2, "no", "f"), Stack([1]), len, random, iter([])]
    objects += [enum.IntEnum("Level", "LOW").LOW, collections.namedtuple("Pair", "a b")(1, 2)]
    sender = link(False)
    sender.send("return", [[value(rng, 2), *rng.sample(objects, 3)]])
    return sender.wire.last


def mutate_tree(rng, data):
    tree = json.loads(data.decode("utf-8", "surrogatepass"))
    lists = [tree]
    for node in lists:
        lists += [item for item in node if isinstance(item, list)]
    for _ in range(rng.randint(1, 3)):
        node = rng.choice(lists)
        other = rng.choice(
            [rng.choice(WORDS), rng.randint(-1, 12), None, json.loads(json.dumps(rng.choice(lists)))]
        )
        at = rng.randrange(len(node) + 1)
        node[at : at + rng.randint(0, 1)] = rng.choice([[other], [other], []])
    return json.dumps(tree).encode()


def mutate_bytes(rng, data):
    at = rng.randrange(len(data))
    return data[:at] + rng.randbytes(rng.randint(0, 2)) + data[at + rng.randint(0, 9) :]


def is_harmless(found):
    cls = found if isinstance(found, type) else type(found)
    if isinstance(cls, Mirror) or issubclass(cls, Handle | BaseException):
        return not issubclass(cls, unittest.SkipTest)
    return cls in (bool, type(None), object) or kind_of(cls) is not None


def test_a_mutated_message_is_refused_or_harmless(seeds):
    read = 0
    for seed in seeds:
        rng = random.Random(seed)
        data = honest(rng)
        for mutate in (mutate_tree, mutate_tree, mutate_tree, mutate_bytes):
            checker = link(True)
            try:
                _, values = checker.receive(mutate(rng, data))
            except Interruption:
                continue
            read += 1
            assert all(map(is_harmless, [*values, *checker.table.objects.values()])), seed
    assert read


def test_mutated_plain_data_is_refused_or_plain(seeds):
    for seed in seeds:
        rng = random.Random(seed)
        data = plain.dumps(value(rng))
        for mutate in (mutate_tree, mutate_bytes):
            try:
                found = plain.loads(mutate(rng, data))
            except Malformed:
                continue
            assert found is None or type(found) is bool or kind_of(type(found)), seed


@pytest.mark.parametrize(
    "node",
    [
        ["named", 1, "os", "system"],
        ["class", "builtin", "type"],
        ["class", "builtin", "eval"],
        ["handle", 1, ["class", "value", "int"]],
        ["ref", 2],
        ["list", 2],
        ["antigravity.fly", 1],
        {"a": 1},
    ],
)
def test_forbidden_nodes(node):
    with pytest.raises(Malformed):
        link(True).receive(json.dumps(["return", [node], [], [], []]).encode())
    assert "antigravity" not in sys.modules


def test_deep_json_is_refused():
    with pytest.raises(Malformed):
        plain.loads(b'["plain",' + b"[" * 100_000)


def test_the_guard_serves_only_what_the_test_passed():
    checker, candidate = link(True), link(False)
    steps = (x for x in [1])
    cross(checker, candidate, steps, honest)
    assert guard.perform(checker, "special", [steps, "__next__"]) == 1
    for target, name in [(steps, "gi_frame"), (honest, "__globals__"), (type(steps), "__subclasses__")]:
        with pytest.raises(AttributeError):
            guard.perform(checker, "getattr", [target, name])
    with pytest.raises(AttributeError):
        guard.perform(checker, "special", [honest, "__getattribute__", "__globals__"])
    with pytest.raises(Malformed):
        guard.perform(checker, "getattr", ["{0.__globals__}", "format"])
