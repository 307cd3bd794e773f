import contextlib
import marshal
import random

from assay_cell.runners.planning.outline import outline
from assay_cell.runners.planning.plan import plan_suite
from assay_cell.runners.planning.source import BrokenSuite

PIECES = [
    "assert f(1) == 2\n",
    "assert (f('é'),\n  1) != 3, 'why'; assert not f()\n",
    "for x in range(3):\n    assert f(x)\n",
    "try:\n    f()\nexcept ValueError:\n    assert True\n",
    "def check(candidate):\n    assert candidate()\n",
    "def test_a():\n    assert f()\n",
    "import pytest\n",
    "import unittest\nclass T(unittest.TestCase):\n    def test_b(self): pass\n",
    "def g():\n    '''\n    >>> g()\n    1\n    '''\n",
    "if __name__ == '__main__':\n    exit(main())\n",
    "from . import *\n",
]


def plan(data, path="test_it.py"):
    return plan_suite({"files": {}}, {path: data})


def shape(data):
    return [
        (part["kind"], part["count"], part.get("units"), part.get("places")) for part in plan(data)["parts"]
    ]


def test_how_a_file_was_saved_changes_nothing(seeds):
    for seed in seeds[:60]:
        text = "".join(random.Random(seed).sample(PIECES, 4))
        for data in (text.encode("utf-8-sig"), text.encode("utf-16"), text.replace("\n", "\r\n").encode()):
            assert shape(data) == shape(text.encode()), seed


def test_any_text_is_planned_or_refused(seeds):
    for seed in seeds:
        rng = random.Random(seed)
        data = bytearray("".join(rng.choices(PIECES, k=4)).encode())
        for _ in range(rng.randint(0, 2)):
            at = rng.randrange(len(data))
            data[at : at + rng.randint(0, 6)] = rng.choice([b"", b" ", b"\n", b"\0", b"\xff", b"\x0c", b"("])
        text = data.decode(errors="replace")
        with contextlib.suppress(BrokenSuite):
            marshal.dumps(plan(bytes(data), rng.choice(["test_it.py", "notes.txt"])))
        assert plan_suite({"statements": {"tests": [text]}}, {})["parts"][0]["count"] == 1
        assert outline(text).keys() & {"syntax_error", "definitions"}
