"""Random values of every kind that crosses by value, and two links joined in one process."""

import array
import collections
import datetime
import decimal
import fractions
import types

from assay_cell.channel.errors import PeerGone
from assay_cell.channel.link import Link

TEXTS = ["", "a", "\0", '"\\\n', "é😀", "\ud83d\ude00"[:1], "\udc00\ud800", "ref", "list"]


def scalar(rng):
    return rng.choice(
        [
            lambda: rng.choice([None, True, False, ..., -0.0, float("inf"), 1e-320]),
            lambda: rng.randint(-9, 9),
            lambda: rng.getrandbits(rng.choice([63, 64, 256, 257, 900])) * rng.choice([1, -1]),
            lambda: rng.uniform(-1e9, 1e9),
            lambda: "".join(rng.choices(TEXTS, k=3)),
            lambda: rng.randbytes(4),
            lambda: complex(rng.random(), -0.0),
            lambda: range(rng.randint(0, 5), 9, 2),
            lambda: decimal.Decimal(rng.randint(-999, 999)).scaleb(-2),
            lambda: fractions.Fraction(rng.randint(-9, 9), 7),
            lambda: datetime.datetime(2020, 1, rng.randint(1, 28), fold=1, tzinfo=datetime.timezone.utc),
            lambda: datetime.timedelta(seconds=rng.random()),
        ]
    )()


def value(rng, depth=3, made=None):
    """Values repeat within a result, so that aliases and cycles occur."""
    made = [] if made is None else made
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(made) if made and rng.random() < 0.3 else scalar(rng)
    outer = []
    if rng.random() < 0.3:
        made.append(outer)
    items = [value(rng, depth - 1, made) for _ in range(rng.choice([0, 1, 2, 6]))]
    outer += items
    pairs = [((scalar(rng),) if rng.random() < 0.2 else scalar(rng), item) for item in items]
    result = rng.choice(
        [
            lambda: outer,
            lambda: tuple(items),
            lambda: dict(pairs),
            lambda: collections.OrderedDict(pairs),
            lambda: collections.deque(items, rng.choice([None, 9])),
            lambda: types.SimpleNamespace(items=items),
            lambda: {rng.randint(0, 7) for _ in items},
            lambda: bytearray(rng.randbytes(3)),
            lambda: array.array("d", [rng.random()]),
        ]
    )()
    made.append(result)
    return result


def picture(value, seen=None):
    """Describe a value exactly: its types, its order, and which of its mutable parts are one object."""
    seen = {} if seen is None else seen
    if isinstance(value, list | dict | set | bytearray | collections.deque | types.SimpleNamespace):
        if id(value) in seen:
            return "seen", seen[id(value)]
        seen[id(value)] = len(seen)
    if isinstance(value, dict | types.SimpleNamespace):
        pairs = (value if isinstance(value, dict) else vars(value)).items()
        return type(value), [(repr(key), picture(item, seen)) for key, item in pairs]
    if isinstance(value, list | tuple | collections.deque):
        return type(value), getattr(value, "maxlen", None), [picture(item, seen) for item in value]
    return type(value), repr(sorted(value) if isinstance(value, set) else value)


class Tape:
    """A wire that keeps what is sent, and on which nothing arrives."""

    def send(self, data):
        self.last = data

    def receive(self):
        raise PeerGone


def link(is_checker):
    end = Link(-1, 0 if is_checker else 1)
    end.wire, end.trusting = Tape(), not is_checker
    return end


def cross(sender, receiver, *values):
    sender.send("return", list(values))
    return receiver.receive(sender.wire.last)[1]
