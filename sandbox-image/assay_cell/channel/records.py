"""The fields of a dataclass's mirror."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .link import Link


class Fields:
    """Lets `fields`, `asdict` and `replace` work, without importing `dataclasses` for every mirror."""

    def __init__(self, link: Link, names: list[str]) -> None:
        self._link = link
        self._names = names

    def __get__(self, instance: object, owner: object) -> Any:
        import dataclasses

        link = self._link
        fields = vars(dataclasses.make_dataclass("Fields", self._names))["__dataclass_fields__"]
        if link.trusting:
            return fields

        class Late(dataclasses.Field):  # type: ignore[type-arg]
            """Asks for a field's type, default and options when they are read."""

            def __init__(self, known: Any) -> None:
                self.name, self._field_type = known.name, known._field_type

            def __getattr__(self, name: str) -> Any:
                value = getattr(link.request("getattr", owner, "__dataclass_fields__")[self.name], name)
                return dataclasses.MISSING if isinstance(value, type(dataclasses.MISSING)) else value

        return {name: Late(field) for name, field in fields.items()}
