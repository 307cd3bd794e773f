"""Lets a verifier call a code artifact in the other cell, and tells the code's failures from its own."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

from assay_cell.channel.errors import Interruption
from assay_cell.channel.exceptions import nearest_builtin
from assay_cell.problem import Code
from assay_cell.runners.remote import Remote

if TYPE_CHECKING:
    from assay_cell.cell import Cell


class _Artifact(Remote):
    """Remembers the last exception that the code raised."""

    raised: BaseException | None = None

    def throw(self, error: BaseException) -> NoReturn:
        self.raised = error
        super().throw(error)


def observe_code(
    cell: Cell, source: str, name: str, observe: Callable[[Code], dict[str, Any]]
) -> dict[str, Any]:
    """Return the report of `observe`, unless the code fails in a way that the verifier does not handle."""
    link = _Artifact(cell, {"seconds": 0})
    try:
        found = link.load("lookup", name)
    except Interruption as fault:
        return _failure(fault, called=False)
    if type(found) is not tuple or not found or not callable(found[0]):
        return _failure(Interruption("E", "LOAD_ERROR", f"the code defines no function {name}"), called=False)
    try:
        report = observe(Code(source, found[0], lambda: cell.peer_usage().cpu_seconds))
    except BaseException as error:
        if error is link.raised and not link.fault:
            builtin = nearest_builtin(type(error)).__name__
            link.fault = Interruption("E", "EXCEPTION", f"the code raised {link.describe(error)}", builtin)
        if not link.fault:
            raise
    # Code that died or hit a limit has failed, whatever the verifier caught.
    return _failure(link.fault, called=True) if link.fault else report


def _failure(fault: Interruption, called: bool) -> dict[str, Any]:
    failure = {"cause": fault.cause, "message": fault.message[:1000], "exception": fault.builtin}
    return {"candidate": failure | {"called": called}}
