import gc
import json
import random

import pytest
from samples import cross, link, picture, value

from assay_cell.channel import plain, wire
from assay_cell.channel.encoder import MAX_DEPTH, Encoder
from assay_cell.channel.errors import CannotCross, Malformed
from assay_cell.channel.table import Table
from assay_cell.runners.digest import digest


def test_values_survive_exactly(seeds):
    for seed in seeds:
        original = value(random.Random(seed))
        assert picture(plain.loads(plain.dumps(original))) == picture(original), seed


def test_a_copy_has_the_same_digest(seeds):
    for seed in seeds:
        original = value(random.Random(seed))
        assert digest(plain.loads(plain.dumps(original))) == digest(original) != bytes(8), seed


def test_digests_agree_with_equality():
    answers = [0, 0.0, False, 1, 1 + 0j, 0.1, 16, "10", b"10", None, "None", [], (), {}, set(), [[]], [1, 2]]
    answers += [[2, 1], ["1,2"], {1: 2}, {1.0: 2}, {1, 2}, frozenset([2, 1]), 10**5000, 10**5000 + 1]
    for a in answers:
        for b in answers:
            assert (digest(a) == digest(b)) == (a == b)


def test_changes_on_either_side_reach_the_other(seeds):
    for seed in seeds:
        rng = random.Random(seed)
        ends = [link(True), link(False)]
        roots = [[[], {}, []], None]
        (roots[1],) = cross(*ends, roots[0])
        for turn in range(1, 7):
            here, there = turn % 2, 1 - turn % 2
            roots[here][0].append(value(rng, 2))
            roots[here][1][rng.randint(0, 2)] = rng.choice(roots[here][0])
            if rng.random() < 0.3:
                roots[here][0].pop(0)
                roots[here].append(roots[here].pop()[:])
            cross(ends[here], ends[there])
            assert picture(roots[0]) == picture(roots[1]), seed


def test_what_nobody_holds_is_forgotten():
    checker, candidate = link(True), link(False)
    for _ in range(3):
        cross(checker, candidate, [[1], (2, {3: []})], lambda: 0)
        cross(candidate, checker, iter([]))
    gc.collect()
    cross(checker, candidate)
    cross(candidate, checker)
    for end in (checker, candidate):
        assert not end.table.copies
        assert all(isinstance(kept, type) for kept in end.table.objects.values())


def nested(depth):
    result = ()
    for _ in range(depth - 1):
        result = (result,)
    return result


def test_the_depth_limit_is_exact():
    assert len(plain.loads(plain.dumps(nested(MAX_DEPTH)))) == 1
    with pytest.raises(CannotCross, match="nested"):
        plain.dumps(nested(MAX_DEPTH + 1))


def test_the_size_limit(monkeypatch):
    monkeypatch.setattr(wire, "MAX_MESSAGE", 100)
    with pytest.raises(CannotCross, match="larger"):
        plain.dumps("x" * 100)


def test_shared_parts_are_written_once():
    doubling = ()
    for _ in range(100):
        doubling = (doubling, doubling)
    assert len(plain.dumps(doubling)) < 5000


def test_json_arguments_cross_as_they_read():
    text = '[[1, -0.0, 1e400, NaN],\n"é", true, null, [[]], 1' + "0" * 100 + "] "
    encoded = plain.from_json(text)
    assert b"\n" not in encoded
    assert repr(plain.loads(encoded)) == repr(json.loads(text))
    assert not plain.is_plain(encoded), "a candidate can't give one as its answer"
    for other in ('[{"a": 1}]', "[(1, 2)]", "['a']", "[1] + [2]"):
        with pytest.raises(Malformed):
            plain.from_json(other)


def test_a_lone_scalar_has_the_bytes_that_the_encoder_gives():
    for scalar in (True, "text", -5, 1 << 300):
        encoder = Encoder(Table(0), None)
        assert plain.dumps(scalar) == wire.dumps(["plain", [encoder.node(scalar)], encoder.fills()])
