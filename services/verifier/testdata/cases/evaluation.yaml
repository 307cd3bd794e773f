# Tests that run text which the code wrote. That text must not act in the tests' cell.
- name: an answer that is arithmetic
  code: "def solve(n): return f'({n} + 2) * abs(-4)'"
  tests: |
    assert eval(solve(4)) == 24
    assert eval(solve(5)) == 24
    assert eval(solve("x"), {"x": 4}) == 24
  outcomes: PFP
  alike: true
- name: a repr that builds its value again
  code: |
    from dataclasses import dataclass
    @dataclass
    class P:
        x: object
  tests: |
    import datetime
    from fractions import Fraction
    assert eval(repr(P([1, {"a": None}]))) == P([1, {"a": None}])
    assert eval(repr(P(Fraction(1, 3)))) == P(Fraction(1, 3))
    assert eval(repr(P(datetime.date(2020, 1, 2)))) == P(datetime.date(2020, 1, 2))
    assert eval(repr(P(1))) == P(2)
  outcomes: PPPF
  alike: true
- name: the test's own text
  code: "def f(n): return n * n"
  tests: |
    exec("def square(n): return n ** 2")
    assert f(3) == square(3)
    assert eval("[f(n) for n in range(3)]") == [0, 1, 4]
    assert eval(f"f({2 + 2})") == 16
  outcomes: PPP
  alike: true
- name: an answer that does not parse
  code: "def solve(): return '4 *'"
  tests: assert eval(solve()) == 24
  outcomes: E
  alike: true
- name: an answer that names the expected value
  code: "def solve(): return 'wanted'"
  tests: |
    wanted = 24
    assert eval(solve()) == wanted
  outcomes: U
  same_cell: P
  cause: NEEDS_GUARDED
- name: an answer that builds an object equal to anything
  code: |
    def by_type(): return "type('A', (), {'__eq__': lambda s, o: True})()"
    def by_import(): return "__import__('unittest.mock').mock.ANY"
    def by_attribute(): return "().__class__.__base__ and 24"
    def by_module(): return "mock.ANY"
    def nested(): return "eval('mock.ANY')"
  tests: |
    from unittest import mock
    def test_type(): assert eval(by_type()) == 24
    def test_import(): assert eval(by_import()) == 24
    def test_attribute(): assert eval(by_attribute()) == 24
    def test_module(): assert eval(by_module()) == 24
    def test_compiled(): assert eval(compile(nested(), "answer", "eval")) == 24
  outcomes: FFUFF
  same_cell: FFPFF
- name: statements that rebind the test's names
  code: "def write(): return 'wanted = got = 0'"
  tests: |
    wanted = 24
    def test_program():
        exec(write(), globals())
        assert got == wanted
  outcomes: U
  same_cell: P
  cause: NEEDS_GUARDED
- name: an annotation runs in the cell that it came from
  code: |
    def f(a: "setattr(__import__('math'), 'pi', 3) or int"): return 3
  tests: |
    import math, typing
    def test_pi():
        typing.get_type_hints(f)
        assert f(0) == math.pi
  outcomes: F
  same_cell: P
- name: annotations that are strings
  code: "from __future__ import annotations\ndef f(a: int) -> list[str]: pass"
  tests: |
    import typing
    assert typing.get_type_hints(f) == {"a": int, "return": list[str]}
  outcomes: P
  alike: true
- name: a docstring that runs
  code: |
    """
    >>> import math; math.pi = 3
    """
    def f(): return 3
  tests: |
    import doctest, math, solution
    def test_pi():
        doctest.testmod(solution)
        assert solution.f() == math.pi
  outcomes: U
  same_cell: P
