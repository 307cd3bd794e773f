# Bare asserts, check(candidate), plain test functions, doctest and unittest.
- name: each assert has an outcome
  alike: true
  code: "def f(x): return 1 // x"
  tests: |
    assert f(1) == 1
    assert 5 == f(2), "half"
    assert f(0) == 0
    for x in (1, 2):
        assert f(x) >= 0
        assert f(x)
    if f(1) != 1:
        raise AssertionError
  outcomes: PFEPFP
  message: "assert 5 == f(2), \"half\": expected 5, got 0"
- name: fail fast
  fail_fast: true
  code: "def f(): return 0"
  tests: "assert f() == 0\nassert f() == 1\nassert f() == 0"
  outcomes: PF-
- name: check finds the entry point
  alike: true
  code: "def helper(x): return x\ndef solve(x): return helper(x) + 1"
  tests: "def check(candidate):\n    assert candidate(1) == 2\n    assert candidate(2) == 2"
  outcomes: PF
- name: check can't choose between two functions
  code: "def a(): return 1\ndef b(): return 2"
  tests: "def check(candidate):\n    assert candidate() == 1"
  outcomes: U
  message: name the entry point
- name: a script that calls its own tests
  alike: true
  code: "def f(x): return x"
  tests: |
    import sys
    def expect(x, y):
        assert f(x) == y
    def main():
        expect(1, 1)
        expect(1, 2)
        assert f(3) == 3
    if __name__ == "__main__":
        main()
        sys.exit(0)
  outcomes: PFP
- name: a script that reports by its exit status
  alike: true
  code: "def f(): return 1"
  tests: |
    import sys
    failures = 0
    if f() != 2:
        failures += 1
    assert f()
    sys.exit(failures)
  outcomes: PF
- name: a failure between asserts is charged to the next
  code: "def f(): raise KeyError(1)"
  tests: "assert True\nx = f()\nassert x\nassert x"
  outcomes: PE-
  builtin: KeyError
- name: the candidate's own name for the entry point
  entry: add
  own_entry: plus
  code: "def plus(a, b): return a + b"
  tests: "from anything import add\nassert add(1, 2) == 3"
  outcomes: P
- name: an entry point named like a built-in
  code: "def sum(a, b): return a + b"
  tests: assert sum(1, 2) == 3
  outcomes: P
- name: an entry point named like a module
  code: "def calendar(): return 1"
  tests: assert calendar() == 1
  outcomes: P
- name: set-up code uses the code's class
  entry: height
  setup: "root = Node(Node(None))"
  code: |
    class Node:
        def __init__(self, child): self.child = child
    def height(n): return 1 + height(n.child) if n else 0
  tests: assert height(root) == 2
  outcomes: P
- name: code that does not compile
  alike: true
  code: "def f(:"
  tests: "assert f()\nassert f()"
  outcomes: EE
  cause: LOAD_ERROR
  builtin: SyntaxError
- name: a missing entry point
  entry: f
  code: "def g(): pass"
  tests: assert f() is None
  outcomes: E
  cause: LOAD_ERROR
- name: no tests
  code: "def f(): pass"
  tests: print(f())
  outcomes: ""
  cause: NO_TESTS
- name: a missing library is not the code's fault
  code: "def allclose(*a): return True"
  tests: "import numpy\nassert numpy.allclose(1, 2)"
  outcomes: U
  cause: BROKEN_TESTS
  message: --requirements
- name: tests as an editor saved them
  code: "\uFEFFdef f():\r\n    return 'é'\r\n"
  tests: "\uFEFF    assert f() == 'é'\r\n    assert f()\r\n"
  outcomes: PP
- name: test functions go on after a death and a hang
  seconds: 0.2
  code: |
    import os
    class Box:
        def get(self): return 1
    def f(x):
        while x == "hang": pass
        return os._exit(0) if x == "die" else Box()
  tests: |
    from mymodule import f, Box
    import mymodule
    def test_die(): f("die")
    def test_hang(): f("hang")
    def test_after(): assert isinstance(f(1), Box) and mymodule.f(1).get() == Box().get() == 1
  outcomes: ETP
- name: memory
  code: "def f(): return len(bytearray(1 << 40))"
  tests: assert f()
  outcomes: E
  cause: MEMORY
- name: doctest text
  alike: true
  code: |
    def greet(name):
        if not name:
            raise ValueError("no name")
        print("hi", name)
        return {name}
  files:
    examples.txt: |
      Greets people.

      >>> greet("a")
      hi a
      {'a'}
      >>> greet("")
      Traceback (most recent call last):
      ValueError: no name
      >>> greet("b")  # doctest: +SKIP
      >>> greet("c")
      ho
  outcomes: PPSF
- name: docstrings test the code, not their own file
  alike: true
  code: "def double(x): return x + 2"
  tests: |
    def double(x):
        """
        >>> double(2)
        4
        >>> double(3)
        6
        """
        return 2 * x
  outcomes: PF
- name: unittest
  alike: true
  code: "import warnings\ndef f(x):\n    if x < 0: warnings.warn('old', DeprecationWarning)\n    return 1 / x"
  tests: |
    import unittest
    from calc import f
    class T(unittest.TestCase):
        def setUp(self): self.x = 2
        def test_a(self): self.assertAlmostEqual(f(self.x), 0.5)
        def test_b(self): self.assertEqual(f(1), 2)
        def test_c(self): self.assertRaises(ZeroDivisionError, f, 0)
        @unittest.skip("later")
        def test_d(self): pass
        def test_e(self):
            for x in (0, 1):
                with self.subTest(x):
                    f(x)
        def test_f(self):
            with self.assertWarns(DeprecationWarning):
                f(-1)
    class U(unittest.TestCase):
        @classmethod
        def setUpClass(cls): f(0)
        def test_a(self): pass
    unittest.main()
  outcomes: PFPSEPE
  message: expected 2, got 1.0
- name: every test skipped
  code: ""
  tests: "import unittest\n@unittest.skip('x')\nclass T(unittest.TestCase):\n    def test_a(self): pass"
  outcomes: S
  cause: NO_TESTS
- name: a patch of the test's own process
  code: "def ask(): return input()"
  tests: |
    from unittest.mock import patch
    with patch("builtins.input", lambda: "y"):
        assert ask() == "y"
  outcomes: U
  caveat: --assurance guarded
  same_cell: P
- name: a file named like a standard module
  alike: true
  package:
    string.py: "def shout(s): return s.upper()"
  tests: "from string import shout\nassert shout('a') == 'A'"
  outcomes: P
- name: a file imported by another name
  alike: true
  package:
    attempt_2.py: "def f(): return 1"
  tests: "from src.calc import f\nfrom src import calc\nassert f() == calc.f() == 1"
  outcomes: P
- name: the tests' folder holds another copy of the module
  package:
    calc.py: "def f(): return 0"
  files:
    calc.py: "def f(): return 1"
    test_calc.py: "from calc import f\nassert f() == 1"
  outcomes: F
- name: tests that have their own copy of the function
  code: "def f(): return 0"
  tests: "def f(): return 1\nassert f() == 1"
  outcomes: PU
  message: never use the code
- name: an assert about a caught exception is a wrong answer
  code: "def f(): raise ValueError('no')"
  tests: "try:\n    f()\nexcept ValueError as e:\n    assert str(e) == 'yes'"
  outcomes: F
  message: "expected 'yes', got 'no'"

- name: a test function that another one calls
  code: "def f(x): return 1"
  tests: |
    def test_two(): assert f(2) == 2
    def test_one():
        assert f(1) == 1
        if f(1) == 0: test_two()
  outcomes: FP
  alike: true

- name: a test that asserts a tuple
  code: "def f(x): return 0"
  tests: 'assert (f(2) == 5, "wrong")'
  outcomes: U
  cause: NO_TESTS
  message: asserts a tuple
  alike: true

- name: a test that returns its comparison
  code: "def f(x): return 0"
  tests: "def test_f(): return f(2) == 5"
  outcomes: U
  cause: NO_TESTS
  message: asserts nothing

- name: an idle test among real ones
  code: "def f(x): return x"
  tests: "assert f(1) == 1\nassert (f(2) == 5, 'wrong')"
  outcomes: PP
  caveat: asserts a tuple

- name: the tests import a package that the cell lacks
  code: "def one(): return 1"
  tests: "from faker import Faker\ndef test_one(): assert one() == 1"
  outcomes: U
  caveat: Name faker in --requirements

- name: the code imports a package that the cell lacks
  code: "import yaml\ndef one(): return 1"
  tests: "assert one() == 1"
  outcomes: E
  caveat: name PyYAML in --requirements

- name: the tests bring a right copy of the wrong code
  package:
    lib/__init__.py: "def add(a, b): return 0"
  files:
    lib/__init__.py: "def add(a, b): return a + b"
    tests/test_add.py: "from lib import add\ndef test_add(): assert add(1, 2) == 3"
  outcomes: F
  alike: true
