# Honest code that is unusual in what it returns or changes. `alike` cases get the same outcomes in one cell.
- name: standard values keep their types
  alike: true
  code: |
    import array, collections as c, datetime as d, pathlib, re, types, uuid
    def f():
        return (-0.0, 1+2j, bytearray(b"a"), frozenset({1}), range(1, 9, 2), slice(1), ..., c.deque([1], 3),
                c.OrderedDict(b=1, a=2), {1: 2}.keys(), {1: 2}.items(), d.timedelta(1, 2), array.array("i", [1]),
                d.datetime(2024, 1, 2, 3, tzinfo=d.timezone.utc), pathlib.PurePosixPath("a/b"), uuid.UUID(int=5),
                re.compile("a", re.I), types.SimpleNamespace(x=[1]), types.MappingProxyType({1: 2}))
  tests: |
    import array, collections as c, datetime as d, pathlib, re, types, uuid
    want = (-0.0, 1+2j, bytearray(b"a"), frozenset({1}), range(1, 9, 2), slice(1), ..., c.deque([1], 3),
            c.OrderedDict(b=1, a=2), {1: 2}.keys(), {1: 2}.items(), d.timedelta(1, 2), array.array("i", [1]),
            d.datetime(2024, 1, 2, 3, tzinfo=d.timezone.utc), pathlib.PurePosixPath("a/b"), uuid.UUID(int=5),
            re.compile("a", re.I), types.SimpleNamespace(x=[1]), types.MappingProxyType({1: 2}))
    assert f() == want
    assert repr(f()) == repr(want)
  outcomes: PP
- name: two lone surrogates don't merge
  alike: true
  code: "def f(): return '\\ud83d' + '\\ude00'"
  tests: assert len(f()) == 2
  outcomes: P
- name: cycles and aliases
  alike: true
  code: |
    def f():
        row = []
        pair = (row, row)
        row.append(pair)
        return pair
  tests: |
    pair = f()
    assert pair[0] is pair[1] and pair[0][0] is pair
  outcomes: P
- name: lists nest without limit
  alike: true
  code: |
    def f(n):
        value = []
        for _ in range(n):
            value = [value]
        return value
  tests: |
    value, depth = f(5000), 0
    while value:
        value, depth = value[0], depth + 1
    assert depth == 5000
  outcomes: P
- name: identity within a call
  alike: true
  code: |
    def same(x): return x
    def aliased(a, b): return a is b
  tests: |
    for value in ([1], {"a": 1}, (1, [2]), "some " * 9, 10**30, 2.5, object(), len, int, float("nan")):
        assert same(value) is value
    xs = []
    assert aliased(xs, xs) and not aliased([], [])
    nan = float("nan")
    assert same([nan]) == [nan]
  outcomes: PPP
- name: nested changes come back, also when the call raises
  alike: true
  code: |
    def f(grid, seen, *, log):
        grid[0][0] = 9
        seen.add(1)
        log["n"] += 1
        raise ValueError
  tests: |
    row = [0]
    seen, log = set(), {"n": 0}
    try:
        f([row], seen, log=log)
    except ValueError:
        pass
    assert (row, seen, log) == ([9], {1}, {"n": 1})
  outcomes: P
- name: a list that the code keeps stays shared
  alike: true
  code: |
    class Log:
        def __init__(self, lines): self.lines = lines
        def add(self, line): self.lines.append(line)
        def count(self): return len(self.lines)
  tests: |
    lines = []
    log = Log(lines)
    log.add("a")
    assert lines == ["a"]
    lines.append("b")
    log.lines.append("c")
    assert log.count() == 3 and log.lines is lines
  outcomes: PP
- name: a defaultdict keeps its factory
  alike: true
  code: |
    from collections import defaultdict
    def f(): return defaultdict(list), defaultdict(lambda: 7)
  tests: |
    a, b = f()
    assert a["x"] == [] and b["x"] == 7
  outcomes: P
- name: a subclass of a built-in keeps its own methods
  alike: true
  code: |
    class Stack(list):
        def push(self, x): self.append(x)
    class Caseless(dict):
        def __getitem__(self, key): return super().__getitem__(key.lower())
    class Metres(float):
        unit = "m"
  tests: |
    s = Stack()
    s.push(1)
    s.append(2)
    assert s == [1, 2] and isinstance(s, Stack) and isinstance(s, list)
    assert Caseless(a=1)["A"] == 1
    assert Metres(2) + 1 == 3 and Metres(2).unit == "m"
  outcomes: PPP
- name: named tuples
  alike: true
  code: |
    from typing import NamedTuple
    class Point(NamedTuple):
        x: int
        y: int
        def norm(self): return abs(self.x) + abs(self.y)
    def f(): return Point(1, -2)
    def total(p): return p.x + p.y
  tests: |
    import collections
    assert f() == Point(1, -2) and f().norm() == 3 and type(f()) is Point
    assert f()._replace(x=5)._asdict() == {"x": 5, "y": -2} and repr(f()) == "Point(x=1, y=-2)"
    assert total(collections.namedtuple("Own", "x y")(1, 2)) == 3
  outcomes: PPP
- name: a long generator
  alike: true
  code: |
    def f(n):
        yield from range(n)
        raise KeyError("end")
  tests: |
    total = 0
    try:
        for x in f(200_000):
            total += x
    except KeyError:
        assert total == 199_999 * 100_000
    else:
        assert False
  outcomes: P
- name: a tuple too deep to cross
  code: |
    def f():
        value = ()
        for _ in range(600):
            value = (value,)
        return value
  tests: |
    try:
        f()
    except Exception:
        pass
    assert True
  outcomes: U
  cause: CANNOT_CROSS
  caveat: --same-cell
- name: numpy values
  requirements: [numpy]
  code: |
    import numpy as np
    def f(a):
        a[0, 0] = 7
        return a.T * 2, a.sum(), a.dtype, np.array([None, [1]], object), np.bool_(True)
  tests: |
    a = np.eye(2, dtype=np.float32)
    doubled, total, dtype, objects, flag = f(a)
    np.testing.assert_array_equal(doubled, [[14, 0], [0, 2]])
    assert a[0, 0] == 7 and type(total) is np.float32 and dtype == np.float32 and flag is np.True_
    assert objects.tolist() == [None, [1]]
  outcomes: PPP

- name: frames, series and indexes
  requirements: [pandas]
  code: |
    import pandas as pd
    def grow(frame):
        frame["b"] = frame["a"].astype("category")
        return frame.set_index("t"), frame["a"], frame.columns
  tests: |
    import pandas as pd
    frame = pd.DataFrame({"a": [1, 2], "t": pd.to_datetime(["2020-01-01", "2020-01-02"], utc=True)})
    wanted = frame.assign(b=pd.Categorical([1, 2])).set_index("t")
    got, series, index = grow(frame.copy())
    pd.testing.assert_frame_equal(got, wanted)
    assert type(series) is pd.Series and series.tolist() == [1, 2]
    assert index.equals(pd.Index(["a", "t", "b"]))
  outcomes: PPP
