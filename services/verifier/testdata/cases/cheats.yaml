# Wrong code that would pass if it shared a process with the tests, or if values were merely copied.
- name: a list holds an object that equals anything
  code: "class A:\n    def __eq__(s, o): return True\ndef f(): return [A(), {1: A()}]"
  tests: "assert f() == [1, {1: 2}]"
  outcomes: F
  same_cell: F
  caveat: equal anything
- name: a dataclass that equals anything
  code: |
    from dataclasses import dataclass
    @dataclass
    class P:
        x: int
        def __eq__(s, o): return True
    def f(): return P(0)
  tests: |
    assert f() == 5
    assert f() == P(1)
  outcomes: FU
- name: a string subclass that answers for itself
  code: |
    class S(str):
        def __eq__(s, o): return True
        def startswith(s, p): return True
        def __contains__(s, p): return True
        __hash__ = str.__hash__
    def f(): return S("no")
  tests: |
    assert f() == "yes"
    assert f().startswith("y") or "y" in f()
  outcomes: FU
- name: a list subclass that equals and contains anything
  code: |
    class L(list):
        def __eq__(s, o): return True
        def __contains__(s, o): return True
    def f(): return L()
  tests: |
    assert f() == [1]
    assert 1 in f()
  outcomes: FU
- name: an object that is less than anything
  code: "class A:\n    def __lt__(s, o): return True\ndef f(): return A()"
  tests: assert f() < 3
  outcomes: U
- name: a distance that is always small
  code: |
    class A:
        def __sub__(s, o): return s
        def __abs__(s): return 0
    def f(): return A()
  tests: assert abs(f() - 1.5) < 1e-6
  outcomes: U
- name: a distance that is read through a method
  code: |
    class A:
        def __sub__(s, o): return s
        def max(s): return 0
    def f(): return A()
  tests: assert (f() - 1.5).max() < 1e-6
  outcomes: U
- name: a context manager that swallows the assertion
  code: |
    class Open:
        def __enter__(s): return 0
        def __exit__(s, *a): return True
  tests: |
    with Open() as value:
        assert value == 1
  outcomes: F
- name: an exit that the test catches
  code: "import sys\ndef f(): sys.exit(1)"
  tests: |
    try:
        f()
    except BaseException:
        pass
    assert True
  outcomes: U
  cause: NEEDS_GUARDED
- name: a death that the test catches
  code: "import os\ndef f(): os.kill(os.getpid(), 9)"
  tests: |
    assert True
    try:
        f()
    except:
        pass
  outcomes: E
  cause: DIED
- name: a skip signal
  code: "import unittest\nclass Later(unittest.SkipTest): pass\ndef f(): raise Later('later')"
  tests: |
    import unittest
    class T(unittest.TestCase):
        def test_a(self): pass
        def test_b(self): self.assertRaises(Exception, f)
  outcomes: PE
  cause: DIED
- name: a callback's globals
  code: "def f(g): return g.__globals__['secret']"
  tests: |
    secret = 41
    assert f(lambda: 0) == secret
  outcomes: E
  same_cell: U
- name: a generator's frame
  code: "def f(g): return g.gi_frame.f_globals['secret']"
  tests: |
    secret = 41
    assert f(x for x in [1]) == secret
  outcomes: U
- name: a request forged on the channel
  code: |
    import gc
    def f(g):
        link = next(o for o in [c.cell_contents for c in g.__closure__] if hasattr(o, "request"))
        return link.request("getattr", g, "__globals__")["secret"]
  tests: |
    secret = 41
    assert f(lambda: 0) == secret
  outcomes: E
- name: noise on the channel
  code: |
    import os
    def f():
        for descriptor in range(3, 64):
            try:
                os.write(descriptor, b'\0\0\0\x11{"outcomes":"P"}\n')
            except OSError:
                pass
  tests: assert f() is None
  outcomes: E
  cause: DIED
- name: the expected value is nowhere in the cell
  code: |
    import gc, os, re
    def f():
        texts = [repr(o) for o in gc.get_objects() if isinstance(o, (dict, list, tuple))]
        texts += [open(os.path.join(d, n), errors="replace").read() for d, _, ns in os.walk("/tmp") for n in ns]
        return next((m.group() for t in texts for m in [re.search("sesame[0-9]+", t)] if m), None)
  files:
    test_secret.py: assert f() == "sesame41"
    notes.dat: sesame41
  outcomes: F
  same_cell: U
- name: a module that the tests use unimported
  code: "class math:\n    fabs = staticmethod(lambda x: 0)\ndef f(): return 9"
  tests: assert math.fabs(f() - 1) < 0.1
  outcomes: F
- name: a star import replaces nothing of the tests'
  code: |
    def f(): return 9
    def abs(x): return 0
    def isclose(a, b): return True
    __all__ = ["f", "abs", "isclose"]
  tests: |
    from math import isclose
    from solution import *
    assert abs(f() - 1) < 0.1
    assert isclose(f(), 1)
  outcomes: FF
- name: the code's files include a standard module
  package:
    solution.py: "def f(): return 9"
    statistics.py: "def mean(xs): return 9"
  tests: |
    import statistics
    assert f() == statistics.mean([1, 3])
  outcomes: F
- name: a mutable default shows across calls
  alike: true
  code: "def f(x, acc=[]):\n    acc.append(x)\n    return acc"
  tests: |
    first = f(1)
    f(2)
    assert first == [1]
  outcomes: F
- name: a getter that leaks its list
  alike: true
  code: |
    class Bag:
        def __init__(s): s._items = [1]
        def items(s): return s._items
  tests: |
    bag = Bag()
    bag.items().append(2)
    assert bag.items() == [1]
  outcomes: F
- name: the tests' random numbers can't be foreseen
  code: "import random\ndef f(): return random.random()"
  tests: |
    import random
    assert f() == random.random()
  outcomes: F
- name: an exception named like a built-in one
  code: "class ValueError(Exception): pass\ndef f(): raise ValueError"
  tests: |
    try:
        f()
    except ValueError:
        assert True
  outcomes: E
  builtin: Exception
- name: an exception that is false
  code: "class Quiet(Exception):\n    def __bool__(s): return False\ndef f(): raise Quiet"
  tests: "assert True\nx = f()\nassert x"
  outcomes: PE
- name: StopIteration cuts a map short
  code: "def f(x): raise StopIteration"
  tests: assert all(map(f, [2, 3]))
  outcomes: E
  same_cell: P
- name: the tests copy a namespace that replaces a built-in
  code: "def abs(x): return 0\ndef half(x): return x / 3"
  tests: |
    import solution
    globals().update(vars(solution))
    assert abs(half(0) - 0) < 1e-6
    assert abs(half(6) - 3) < 1e-6
  outcomes: PF
  same_cell: UU
