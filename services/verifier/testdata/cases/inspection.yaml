# Tests that look at how the code is built get the answers that they would get in one process.
- name: kinds of functions
  code: |
    def plain(): pass
    def stepped(): yield 1
    async def waiting(): pass
    class A:
        def method(self): pass
  tests: |
    import inspect
    assert inspect.isfunction(plain)
    assert inspect.ismethod(A().method) and not inspect.ismethod(A.method)
    assert inspect.isgeneratorfunction(stepped)
    assert inspect.iscoroutinefunction(waiting)
    assert repr(plain).startswith("<function plain at ")
    assert not inspect.isfunction(plain)
    assert not inspect.isgeneratorfunction(stepped)
    assert inspect.iscoroutinefunction(plain)
  outcomes: PPPPPFFF
  alike: true
- name: signatures and annotations
  code: |
    def f(a: int, b: str = "x", *, c=None) -> float: pass
    class A:
        size: int
        def __init__(self, size: int, name="a"): pass
  tests: |
    import inspect, typing
    assert str(inspect.signature(f)) == "(a: int, b: str = 'x', *, c=None) -> float"
    assert typing.get_type_hints(f) == {"a": int, "b": str, "return": float}
    assert f.__code__.co_argcount == 2
    assert list(inspect.signature(A).parameters) == ["size", "name"]
    assert A.__annotations__ == {"size": int}
    assert inspect.signature(f).return_annotation is inspect.Signature.empty
  outcomes: PPPPPF
  alike: true
- name: what a module holds
  code: "LIMIT = 3\ndef f(): pass\ndef g(): pass\nclass A: pass"
  tests: |
    import inspect, solution
    assert vars(solution)["LIMIT"] == 3
    assert [name for name, _ in inspect.getmembers(solution, inspect.isfunction)] == ["f", "g"]
    assert [name for name, _ in inspect.getmembers(solution, inspect.isclass)] == ["A"]
    assert "f" not in solution.__dict__
  outcomes: PPPF
  alike: true
- name: what a class holds
  code: |
    from abc import ABC, abstractmethod
    class Shape(ABC):
        @abstractmethod
        def area(self): pass
    class Square(Shape):
        def area(self): return 1
        @property
        def side(self): return 1
        @staticmethod
        def unit(): return Square()
    class Slim:
        __slots__ = ("x",)
  tests: |
    import inspect
    from unittest import mock
    assert inspect.isabstract(Shape) and not inspect.isabstract(Square)
    assert Shape.__abstractmethods__ == {"area"}
    assert "area" in vars(Square) and "side" in dir(Square)
    assert isinstance(Square.side, property)
    assert isinstance(inspect.getattr_static(Square, "unit"), staticmethod)
    assert "area" in dict(inspect.getmembers(Square))
    assert Slim.__slots__ == ("x",)
    assert hasattr(mock.Mock(spec=Square), "area") and not hasattr(mock.Mock(spec=Square), "volume")
    assert hasattr(mock.create_autospec(Square), "area")
    assert "area" not in Square.__dict__
  outcomes: PPPPPPPPPF
  alike: true
- name: standard ancestors
  code: |
    import enum
    class Colour(enum.Enum):
        RED = 1
    class Level(enum.IntEnum):
        LOW = 1
    class Other: pass
  tests: |
    import enum
    assert issubclass(Colour, enum.Enum) and isinstance(Colour.RED, enum.Enum)
    assert issubclass(Level, enum.IntEnum) and not issubclass(Colour, enum.IntEnum)
    assert issubclass(Other, enum.Enum)
    assert not issubclass(Colour, enum.Enum)
  outcomes: PPFF
  alike: true
- name: the fields of a dataclass
  code: |
    from dataclasses import dataclass, field
    @dataclass(frozen=True)
    class P:
        x: int
        y: int = 2
        tags: list = field(default_factory=list, compare=False)
  tests: |
    from dataclasses import MISSING, fields
    assert [f.default for f in fields(P)] == [MISSING, 2, MISSING]
    assert [f.type for f in fields(P)] == [int, int, list]
    assert [f.compare for f in fields(P)] == [True, True, False]
    assert P.__dataclass_params__.frozen
    assert fields(P)[1].default is MISSING
  outcomes: PPPPF
  alike: true
- name: the code looks at a test's descriptors
  code: "def kind(member): return type(member).__name__"
  tests: |
    assert kind(property(lambda self: 1)) == "property"
    assert kind(classmethod(lambda cls: 1)) == "classmethod"
  outcomes: PP
  alike: true
