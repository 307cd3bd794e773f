"""Everything that is not plain data: functions, classes, modules, exceptions and instances."""

from __future__ import annotations

import importlib
import sys
from enum import Enum
from types import FunctionType, ModuleType, TracebackType
from typing import TYPE_CHECKING, Any

from . import exceptions, handles, mirrors, shapes
from .containers import TWIN, Container
from .errors import CannotCross
from .values import kind_of, value_base

if TYPE_CHECKING:
    from .decoder import Decoder
    from .encoder import Encoder
    from .link import Link

_ROUTINES = tuple(handles.ROUTINES.values())


class Objects:
    """Encodes and decodes the nodes that need a link."""

    def __init__(self, link: Link) -> None:
        self.link = link
        # By name, the classes of the task's own text. Each cell has its own definition of them.
        self.twins: dict[str, type] = {}

    def export(self, value: object) -> int:
        """Number an object that the peer gets a handle to."""
        table = self.link.table
        if id(value) not in table.exports:
            table.exports[id(value)] = table.add(value)
        return table.exports[id(value)]

    def encode(self, encoder: Encoder, value: Any) -> Any:
        cls = type(value)
        if cls is TracebackType:
            return None
        if issubclass(cls, type):
            return shapes.describe(self, value)
        if cls is FunctionType and not self.link.trusting:
            self._note_attributes(value)
        if cls in _ROUTINES:
            return self._named(value) or ["function", self.export(value), *handles.describe_function(value)]
        if issubclass(cls, ModuleType) and cls is not handles.Module:
            return self._named(value) or ["module", self.export(value), str(value.__name__)]
        if issubclass(cls, BaseException):
            return exceptions.encode(self, encoder, value)
        if self.twins.get(cls.__name__) is cls:
            if issubclass(cls, Enum):
                return ["twin", cls.__name__, value.name]
            if not value_base(cls):
                return ["twin", cls.__name__, encoder.copy(value, TWIN)]
        if base := value_base(cls):
            return self._encode_derived(encoder, value, base)
        if issubclass(cls, handles.Handle):
            raise CannotCross("the test uses an object that was lost when the code was restarted")
        return self._named(value) or ["handle", self.export(value), shapes.describe(self, cls)]

    def _note_attributes(self, function: FunctionType) -> None:
        for name in vars(function):
            if not name.startswith(("_", "pytest")):
                self.link.doubt = f"the code can call {function.__name__}, but can't read its {name}"

    def _named(self, value: Any) -> list[Any] | None:
        """Name a module or function of the standard library, for a candidate to use its own."""
        if self.link.trusting:
            return None
        if type(value) is ModuleType:
            module, name = value.__name__, ""
        else:
            owner = getattr(value, "__objclass__", value)
            module, name = getattr(owner, "__module__", None) or "", getattr(value, "__qualname__", "")
        is_standard = type(module) is str and module.partition(".")[0] in sys.stdlib_module_names
        if not is_standard or shapes.loaded(module, name) is not value:
            return None
        number = self.link.table.numbers[id(value)] = self.export(value)
        return ["named", number, module, name]

    def _encode_derived(self, encoder: Encoder, value: object, base: type) -> list[Any]:
        """A subclass's instance crosses as its plain value, and serves as a handle for the rest."""
        kind = kind_of(base)
        assert kind
        shape = shapes.describe(self, type(value))
        node = encoder.copy(value, kind)
        table = self.link.table
        table.exports[id(value)] = node[1]
        table.pinned.add(node[1])
        if not isinstance(kind, Container):
            del table.copies[node[1]]
        return ["derived", shape, node]

    def decode(self, decoder: Decoder, node: list[Any]) -> Any:
        link, table = self.link, self.link.table
        match node:
            case ["function" | "module" | "handle", int(number), *details] if number in table.proxies:
                if node[0] == "handle":
                    mirrors.resolve(self, details[0])
                return table.find(number)
            case ["function", int(number), *details]:
                proxy = handles.make_function(link, *details)
            case ["module", int(number), str(name)]:
                proxy = handles.Module(link, name)
            case ["handle", int(number), shape]:
                proxy = mirrors.instantiate(mirrors.resolve(self, shape))
            case ["class", *_]:
                cls = mirrors.resolve(self, node)
                return vars(cls).get("_assay_local") or cls
            case ["derived", shape, list(plain)]:
                return self._decode_derived(decoder, mirrors.resolve(self, shape), plain)
            case ["error", *details]:
                return exceptions.decode(self, decoder, *details)
            case ["twin", str(name), str(member)]:
                return getattr(self.twins[name], "__members__")[member]  # noqa: B009
            case ["twin", str(name), list(state)]:
                return decoder.copy(state, self.twins[name], object, TWIN)
            case ["named", int(number), str(module), str(name)] if link.trusting:
                importlib.import_module(module)
                table.adopt(number, shapes.loaded(module, name))
                return table.find(number)
            case _:
                raise ValueError("unknown node")
        table.add_proxy(number, proxy)
        return proxy

    def _decode_derived(self, decoder: Decoder, cls: type, node: list[Any]) -> Any:
        base = value_base(cls)
        kind = kind_of(base) if base else None
        if not base or not kind or kind.tag != node[0]:
            raise ValueError("a value does not fit its class")
        value = decoder.copy(node, cls, base, kind)
        if not isinstance(kind, Container):
            del self.link.table.copies[node[1]]
        return value
