# Honest code whose objects cross as handles.
- name: dataclasses compare by fields
  alike: true
  code: |
    from dataclasses import dataclass, field
    @dataclass(frozen=True, order=True)
    class P:
        x: int
        note: str = field(default="", compare=False)
    def f(): return {P(2), P(1, "a")}
  tests: |
    import dataclasses
    assert sorted(f()) == [P(1), P(2)] and P(1) in f() and P(1) != (1,)
    assert dataclasses.asdict(P(1)) == {"x": 1, "note": ""} and dataclasses.replace(P(1), x=2) == P(2)
    try:
        P(1).x = 2
    except dataclasses.FrozenInstanceError:
        pass
    else:
        assert False
    assert P(1) == P(2)
  outcomes: PPPF
- name: enums
  alike: true
  code: |
    import enum
    class Colour(enum.Enum):
        RED = 1
        BLUE = 2
    class Level(enum.IntEnum):
        LOW = 1
    class Mode(str, enum.Enum):
        FAST = "fast"
    class Bits(enum.Flag):
        A = 1
        B = 2
    def f(): return Colour.RED
  tests: |
    assert f() is Colour.RED and f() == Colour(1) == Colour["RED"] != Colour.BLUE and f() != 1
    assert [c.name for c in Colour] == ["RED", "BLUE"] and {f(): 1}[Colour.RED] == 1 and f() in Colour
    assert Level.LOW == 1 and Level(1) is Level.LOW and Level.LOW.name == "LOW" and Mode.FAST == "fast"
    assert Bits.A in Bits.A | Bits.B and Mode("fast").value == "fast"
  outcomes: PPPP
- name: operators between two objects are the code's, and the evidence says so
  code: |
    class V:
        def __init__(self, x): self.x = x
        def __eq__(self, o): return isinstance(o, V) and self.x == o.x
        def __add__(self, o): return V(self.x + o.x)
        def __mul__(self, k): return V(self.x * k)
        def __abs__(self): return abs(self.x)
  tests: |
    assert V(1) + V(2) == V(3) and V(1) != None
    assert abs(V(-2) * 2) == 4
  outcomes: PP
  caveat: own __eq__
- name: an honest object against a plain value is unverified
  code: |
    class Money:
        def __eq__(self, o): return o == 5
  tests: assert Money() == 5
  outcomes: U
  cause: CANNOT_CROSS
- name: a standard mapping compares as a dict
  alike: true
  code: |
    from collections import ChainMap, UserList
    def f(): return ChainMap({1: 2}, {3: 4}), UserList([1])
  tests: |
    from collections.abc import Mapping
    assert f() == ({1: 2, 3: 4}, [1]) and isinstance(f()[0], Mapping)
    assert f()[0] == {1: 2}
  outcomes: PF
- name: protocols
  alike: true
  code: |
    import contextlib, re
    class Base: pass
    class Box(Base):
        size = 3
        def __init__(self): self.d = {}
        def __getitem__(self, k): return self.d[k]
        def __setitem__(self, k, v): self.d[k] = v
        def __contains__(self, k): return k in self.d
        def __len__(self): return len(self.d)
        @classmethod
        def make(cls): return cls()
    @contextlib.contextmanager
    def quiet(log):
        try:
            yield "in"
        except KeyError:
            log.append("caught")
    def find(s): return re.search("b+", s)
    def echo():
        x = yield 1
        yield x
  tests: |
    import copy, pickle, re, types
    b = Box.make()
    assert not b and isinstance(b, Base) and issubclass(Box, Base) and not callable(b) and Box.size == 3
    b["k"] = 1
    b.extra = 2
    assert b and "k" in b and "z" not in b and vars(b) == {"d": {"k": 1}, "extra": 2} and not hasattr(b, "no")
    assert copy.deepcopy(b)["k"] == pickle.loads(pickle.dumps(b))["k"] == 1 and b.make == b.make
    log = []
    with quiet(log) as word:
        raise KeyError
    assert (word, log) == ("in", ["caught"])
    assert find("abbc").span() == (1, 3) and isinstance(find("b"), re.Match) and find("a") is None
    g = echo()
    assert isinstance(g, types.GeneratorType) and next(g) == 1 and g.send(5) == 5
  outcomes: PPPPPPP
- name: await
  alike: true
  code: |
    import asyncio
    async def twice(f, x):
        await asyncio.sleep(0)
        return await f(await f(x))
    async def count(n):
        for i in range(n):
            yield i
  tests: |
    import asyncio
    async def inc(x): return x + 1
    async def listed(): return [i async for i in count(3)]
    assert asyncio.run(twice(inc, 1)) == 3
    assert asyncio.run(listed()) == [0, 1, 2]
  outcomes: PP
- name: decorators and callbacks
  alike: true
  code: |
    import functools, inspect
    from concurrent.futures import ThreadPoolExecutor
    def retry(f):
        @functools.wraps(f)
        def wrapper(*a, **k):
            try:
                return f(*a, **k)
            except ValueError:
                return f(*a, **k)
        return wrapper
    def arity(f): return len(inspect.signature(f).parameters)
    def pool(f, xs):
        with ThreadPoolExecutor(3) as p:
            return list(p.map(f, xs))
    def order(xs, key): return sorted(xs, key=key)
  tests: |
    calls, boom = [], KeyError()
    @retry
    def flaky(x, fail=False):
        calls.append(x)
        if fail:
            raise boom
        if len(calls) == 1:
            raise ValueError
        return x
    assert flaky(4) == 4 and calls == [4, 4] and flaky.__name__ == "flaky"
    try:
        flaky(1, fail=True)
    except KeyError as e:
        assert e is boom
    assert arity(lambda a, b: 0) == 2 and pool(lambda x: -x, range(9)) == [-x for x in range(9)]
    assert order(["b", "A"], str.lower) == ["A", "b"] and order(["bb", "c"], len) == ["c", "bb"]
  outcomes: PPPP
- name: a decorator keeps the docstring
  alike: true
  code: |
    import functools
    def logged(f):
        return functools.wraps(f)(lambda *a: f(*a))
  tests: |
    @logged
    def add(a, b):
        "Adds."
    assert add.__doc__ == "Adds."
  outcomes: P
- name: the test's own objects
  alike: true
  code: |
    import itertools
    def rename(user, out):
        user.name = user.shout()
        print(user.name, file=out)
    def first(xs, n): return list(itertools.islice(xs, n))
    def notify(service): return service.client.send("hi")
    def least(xs): return min(xs)
  tests: |
    import io, itertools
    from unittest.mock import Mock
    class User:
        def __init__(self, name): self.name = name
        def shout(self): return self.name.upper()
        def __lt__(self, o): return self.name < o.name
    user, out = User("ann"), io.StringIO()
    rename(user, out)
    assert (user.name, out.getvalue()) == ("ANN", "ANN\n") and least([User("b"), user]) is user
    assert first((i * i for i in itertools.count()), 3) == [0, 1, 4]
    service = Mock()
    notify(service)
    service.client.send.assert_called_once_with("hi")
  outcomes: PPP
- name: the task's own classes cross by value
  entry: reverse
  setup: |
    from dataclasses import dataclass
    @dataclass
    class Node:
        value: int
        next: "Node | None" = None
    class Empty(Exception): pass
    def reverse(head): ...
  code: |
    from dataclasses import dataclass
    @dataclass
    class Node:
        value: int
        next: "Node | None" = None
    class Empty(Exception): pass
    def reverse(head):
        if not isinstance(head, Node):
            raise Empty("no nodes")
        last = None
        while head:
            head.next, last, head = last, head, head.next
        return last
  tests: |
    def check(candidate):
        head = Node(1, Node(2))
        assert candidate(head) == Node(2, Node(1)) and head.next is None
        try:
            candidate(None)
        except Empty as e:
            assert str(e) == "no nodes"
        assert candidate(Node(1)) == Node(5)
  outcomes: PPF
- name: exceptions
  alike: true
  code: |
    import json
    class Base(Exception): pass
    class Bad(Base, ValueError):
        def __init__(self, line):
            super().__init__(f"bad line {line}")
            self.line = line
    def f(kind):
        if kind == "own":
            raise Bad(3) from KeyError("k")
        if kind == "json":
            json.loads("{")
        if kind == "file":
            open("/no/such")
        b"\xff".decode()
  tests: |
    import json
    def caught(kind, cls):
        try:
            f(kind)
        except cls as e:
            return e
    e = caught("own", Base)
    assert (type(e), e.line, str(e), e.args) == (Bad, 3, "bad line 3", ("bad line 3",))
    assert isinstance(e, ValueError) and type(e.__cause__) is KeyError
    assert caught("json", json.JSONDecodeError).pos == 1
    assert caught("file", FileNotFoundError).filename == "/no/such"
    assert caught("text", UnicodeDecodeError).start == 0
  outcomes: PPPPP
- name: a variable of the code's is read afresh
  alike: true
  code: |
    count = 0
    def bump():
        global count
        count += 1
  tests: |
    import solution
    bump()
    assert count == 1
    bump()
    assert count == solution.count == 2
  outcomes: PP
- name: subclassing needs one cell
  code: "class Shape:\n    def twice(self): return 2 * self.area()"
  tests: |
    class Square(Shape):
        def area(self): return 4
    assert Square().twice() == 8
  outcomes: U
  caveat: --assurance guarded
  same_cell: P
- name: sharing a file needs one cell
  code: "def read(path): return open(path).read()"
  tests: |
    open("data.txt", "w").write("hi")
    assert read("data.txt") == "hi"
  outcomes: U
  caveat: --assurance guarded
  same_cell: P
- name: the code subclasses a class of the task's
  alike: true
  entry: Square
  setup: |
    import abc
    class Shape(abc.ABC):
        sides = 0
        @abc.abstractmethod
        def area(self): ...
  code: |
    import abc
    class Shape(abc.ABC): pass
    class Square(Shape):
        sides = 4
        def area(self): return 9
        @classmethod
        def register(cls, x): return x + 1
  tests: assert (Square().area(), Square().sides, Square.register(1)) == (9, 4, 2)
  outcomes: P
- name: a time zone and a descriptor of the code's
  alike: true
  code: |
    import datetime, functools
    class East(datetime.tzinfo):
        def utcoffset(self, moment): return datetime.timedelta(hours=1)
        def dst(self, moment): return None
        def tzname(self, moment): return "East"
    def noon(): return datetime.datetime(2024, 1, 1, 12, tzinfo=East())
    def memo(f): return functools.cache(f)
  tests: |
    from datetime import datetime
    class Own:
        @memo
        def double(self, x): return 2 * x
    assert noon() == datetime(2024, 1, 1, 12, tzinfo=East())
    assert Own().double(2) == 4
  outcomes: PP
- name: a class method of a subclass needs one cell
  code: "class Base:\n    make = classmethod(lambda cls: cls())"
  tests: "class Own(Base): pass\nassert type(Own.make()) is Own"
  outcomes: U
  same_cell: P
- name: super() in a subclass needs one cell
  code: "class Base:\n    parse = classmethod(lambda cls, text: int(text))"
  tests: |
    class Own(Base):
        @classmethod
        def parse(cls, text): return super().parse(text[1:])
    assert Own.parse("v1") == 1
  outcomes: U
  same_cell: P
- name: an object that reads plain operands is not rejected for it
  code: |
    class Version:
        def __lt__(self, other): return 1 < int(other)
        def __eq__(self, other):
            return other == (1, 0) or NotImplemented if isinstance(other, tuple) else NotImplemented
  tests: |
    def test_order(): assert Version() < "2"
    def test_tuple(): assert Version() == (1, 0)
    def test_list(): assert Version() == [1, 0]
  outcomes: UUF
  same_cell: PPF
- name: an object that knows only its own kind fails against a plain value
  code: |
    class Point:
        x = 1
        def __eq__(self, other): return self.x == other.x
  tests: assert Point() == 1
  outcomes: F
- name: an attribute of a test's function needs one cell
  code: "def weight(function): return getattr(function, 'weight', 0)"
  tests: |
    def heavy(): pass
    heavy.weight = 3
    assert weight(heavy) == 3
  outcomes: U
  same_cell: P
- name: a wrapper keeps the names of a test's function
  alike: true
  code: "import functools\ndef wrap(function): return functools.wraps(function)(lambda: 1)"
  tests: |
    class Owner:
        def method(self): pass
    assert wrap(Owner.method).__qualname__ == "Owner.method"
  outcomes: P
- name: raise from None hides the context
  alike: true
  code: |
    def f(hide):
        if hide: raise KeyError from None
        raise KeyError
  tests: |
    def hidden(hide):
        try: f(hide)
        except KeyError as error: return error.__cause__, error.__suppress_context__
    assert hidden(True) == (None, True)
    assert hidden(False) == (None, False)
  outcomes: PP
- name: pickling the code's object with a test's function in it needs one cell
  code: "class Box:\n    def __init__(self, item): self.item = item"
  tests: |
    import pickle
    def one(): return 1
    assert pickle.loads(pickle.dumps(Box(one))).item() == 1
  outcomes: U
  same_cell: P
- name: a callable instance describes itself, and a function has its annotations
  alike: true
  code: |
    import functools
    class Counted:
        "Counts."
        def __init__(self, function): functools.update_wrapper(self, function)
        def __call__(self): return self.__wrapped__()
    def double(n: int) -> int: return 2 * n
  tests: |
    def one():
        "One."
    assert Counted(one).__doc__ == "One."
    assert Counted.__doc__ == "Counts."
    assert Counted(len).__module__ == "builtins"
    assert double.__annotations__ == {"n": int, "return": int}
  outcomes: PPPP
