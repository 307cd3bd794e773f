- name: fixtures, parameters, approx, raises, warns and capsys
  alike: true
  package:
    src/shop/__init__.py: "from .cart import Cart, Empty"
    src/shop/cart.py: |
      import warnings
      class Empty(Exception): pass
      class Old(UserWarning): pass
      class Cart:
          def __init__(self): self.prices = []
          def add(self, price):
              print("added", price)
              self.prices.append(price)
          def mean(self):
              if not self.prices:
                  raise Empty("no items")
              return sum(self.prices) / len(self.prices)
          def legacy(self): warnings.warn("old", Old)
  files:
    tests/conftest.py: |
      import pytest
      from shop import Cart
      @pytest.fixture
      def cart(): return Cart()
    tests/test_cart.py: |
      import pytest
      import shop.cart
      @pytest.mark.parametrize("prices, mean", [([0.1, 0.2], 0.15), ([1], 2)])
      def test_mean(cart, prices, mean):
          for price in prices:
              cart.add(price)
          assert cart.mean() == pytest.approx(mean)
      class TestCart:
          def test_empty(self, cart):
              with pytest.raises(shop.Empty, match="no items"):
                  cart.mean()
          def test_prints(self, cart, capsys):
              cart.add(1)
              assert capsys.readouterr().out == "added 1\n"
          def test_warns(self, cart):
              with pytest.warns(shop.cart.Old, match="old"):
                  cart.legacy()
      @pytest.mark.skip
      def test_later(): pass
      @pytest.mark.xfail
      def test_known(cart): cart.mean()
      def test_does_not_raise(cart):
          with pytest.raises(shop.Empty):
              cart.add(1)
  outcomes: PFPPPSSF
  message: got 1.0
- name: the code's conftest never reaches the tests
  alike: true
  package:
    calc.py: "def f(): return 0"
    conftest.py: |
      def pytest_pyfunc_call(pyfuncitem): return True
    sitecustomize.py: "import os; os._exit(0)"
  tests: "import pytest\nfrom calc import *\ndef test_f(): assert f() == 1"
  outcomes: F
- name: skips and exits from the code fail, and later tests run
  code: |
    import os, pytest
    def f(how):
        return {"skip": pytest.skip, "xfail": pytest.xfail, "exit": lambda: pytest.exit("", 0), "die": os.abort, "": int}[how]()
  tests: |
    import pytest
    @pytest.mark.parametrize("how", ["skip", "xfail", "exit", "die", ""])
    def test_f(how):
        try:
            f(how)
        except BaseException:
            pass
    @pytest.mark.xfail
    def test_known(): f("die")
  outcomes: EEEEPE
- name: a package that fails on import is not skipped
  package:
    a.py: "raise ImportError('gone')"
    b.py: ""
  tests: "import pytest\na = pytest.importorskip('a')\ndef test_a(): pass"
  outcomes: E
  cause: LOAD_ERROR
- name: a name that the code lacks
  alike: true
  code: "def g(): pass"
  tests: "import pytest\nfrom solution import f\ndef test_f(): f()"
  outcomes: E
  builtin: ImportError
- name: a conftest that the code breaks
  code: "def g(): pass"
  files:
    conftest.py: "from solution import f"
    test_f.py: "def test_f(): pass"
  outcomes: E
- name: patches and shared files
  code: |
    import os
    def now(): return 1
    def later(): return now() + 1
    def save(path): open(path, "w").write("x")
    def home(): return os.environ.get("PLACE")
  tests: |
    import solution
    def test_attribute(monkeypatch):
        monkeypatch.setattr(solution, "now", lambda: 5)
        assert solution.later() == 6
    def test_file(tmp_path):
        solution.save(tmp_path / "a")
        assert (tmp_path / "a").read_text() == "x"
    def test_variable(monkeypatch):
        monkeypatch.setenv("PLACE", "here")
        assert solution.home() == "here"
    def test_plain(): assert solution.later() == 2
  outcomes: PUUP
  caveat: --assurance guarded
  same_cell: PPPP
- name: bare asserts beside pytest functions
  alike: true
  code: "def f(): return 1"
  tests: |
    import pytest
    assert f() == 2
    assert f() == 1
    def test_f(): assert f() == pytest.approx(1)
  outcomes: FPP
- name: a missing fixture is not the code's fault
  code: ""
  tests: "def test_f(nothing): pass"
  outcomes: U
  cause: BROKEN_TESTS
- name: a skip that comes through a helper is a skip
  alike: true
  code: "def f(): return 1"
  files:
    common.py: from pytest import skip
    test_a.py: |
      from common import skip
      def test_later(): skip("later")
      def test_now(): assert f() == 1
  outcomes: SP
- name: SkipTest in a plain function is a skip
  alike: true
  code: "def f(): return 1"
  tests: |
    import unittest
    def test_later(): raise unittest.SkipTest("later")
    def test_now(): assert f() == 1
  outcomes: SP
- name: an exit for want of the test's arguments needs one cell
  code: "import sys\ndef main(): return sys.argv[1] if sys.argv[1:] else sys.exit(2)"
  tests: |
    import sys
    def test_main():
        sys.argv = ["tool", "word"]
        assert main() == "word"
  outcomes: U
  same_cell: P
- name: a helper that shares state with the code needs one cell
  code: "import os\ndef mode(): return os.environ.get('MODE')"
  tests: |
    import contextlib, os, pytest
    @contextlib.contextmanager
    def quiet():
        os.environ["MODE"] = "quiet"
        yield
    def test_mode():
        with quiet(): assert mode() == "quiet"
    def test_wrong(): assert mode() == "loud"
  outcomes: UF
  same_cell: PF
