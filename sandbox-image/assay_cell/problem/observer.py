"""The verifier's cell. It reports one JSON object, with `found`, `imported`, `fault` or `candidate`."""

from __future__ import annotations

import json
import math
import os
import random
import sys

from assay_cell.problem import Context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from assay_cell.cell import Cell

FILE = "verifier.py"


class Fault(Exception):
    """The verifier does not keep its side of the contract."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


def run(cell: Cell) -> None:
    request = json.loads(cell.input)
    try:
        report = _answer(cell, request)
    except BaseException as error:
        report = {"fault": _describe(error)}
    cell.report(json.dumps(report, ensure_ascii=False).encode(errors="replace"))


def _answer(cell: Cell, request: dict[str, Any]) -> dict[str, Any]:
    untouched = random.getstate()
    functions = _load(request["source"], request["stages"])

    def observe(artifact: object) -> dict[str, Any]:
        [(name, verify)] = functions.items()
        context = Context(request["seed"])
        found = {"observations": _observations(name, verify(artifact, context))}
        return {"found": found, "used_seed": "seed" in vars(context) or random.getstate() != untouched}

    match request["format"]:
        case "":
            return {"imported": {"names": _inspect(functions, request["source"])}}
        case "code":
            from assay_cell.problem import calls

            return calls.observe_code(cell, request["artifact"], request["function"], observe)
        case "text":
            return observe(request["artifact"])
    return observe(json.loads(request["artifact"]))


def _load(source: str, names: list[str]) -> dict[str, Callable[..., object]]:
    module = type(sys)("verifier")
    module.__file__ = os.path.abspath(FILE)
    sys.modules["verifier"] = module
    # Last, so that a data folder hides no package. Helpers are imported as `private.name`.
    sys.path.append(os.getcwd())
    exec(compile(source, FILE, "exec", dont_inherit=True), module.__dict__)
    for name in names:
        if not callable(getattr(module, name, None)):
            raise Fault(f"it must define a function {name}(artifact, context)", 1)
    return {name: getattr(module, name) for name in names}


def _inspect(functions: dict[str, Callable[..., object]], source: str) -> list[str] | None:
    import inspect

    from assay_cell.problem import outline

    for name, verify in functions.items():
        line = getattr(getattr(verify, "__code__", None), "co_firstlineno", 1)
        try:
            inspect.signature(verify).bind("artifact", "context")
        except TypeError:
            raise Fault(f"{name} must take two arguments: (artifact, context)", line) from None
        if inspect.iscoroutinefunction(verify) or inspect.isgeneratorfunction(verify):
            raise Fault(f"{name} must be a plain function that returns a dict", line)
    if missing := outline.missing_file(source):
        raise Fault(f"the problem has no file {missing[0]}", missing[1])
    returned = [outline.returned_names(source, name) for name in functions]
    return None if None in returned else sorted({name for names in returned for name in names or ()})


def _observations(function: str, found: object) -> list[dict[str, object]]:
    if not isinstance(found, dict):
        raise Fault(f"{function} must return a dict of observations, and returned {type(found).__name__}")
    observations = []
    for name, value in found.items():
        provenance = ""
        if isinstance(value, tuple) and len(value) == 2 and isinstance(value[1], str):
            value, provenance = value
        if not isinstance(name, str):
            raise Fault(f"an observation's name must be a string, and one is {name!r:.80}")
        observations.append({"name": name, "provenance": provenance} | _value(name, value))
    return observations


def _value(name: str, value: object) -> dict[str, object]:
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.generic):
        value = value.item()
    # By its own type: `isinstance` would ask an object of the candidate's what it is.
    kind = type(value)
    if kind is bool:
        return {"flag": value}
    if issubclass(kind, str):
        return {"text": value}
    if issubclass(kind, int | float) or kind.__module__ in ("fractions", "decimal"):
        number = float(value)  # type: ignore[arg-type]
        if not math.isfinite(number):
            raise Fault(
                f"the observation {name!r} is {'NaN' if math.isnan(number) else number}, not a finite number"
            )
        return {"number": number}
    raise Fault(
        f"the observation {name!r} is a {kind.__name__}; "
        "it must be a number, a bool or a string, or a pair of one and its provenance"
    )


def _describe(error: BaseException) -> dict[str, object]:
    """Place an error at the last line of the verifier that it passed through."""
    if isinstance(error, Fault):
        return {"line": error.line, "message": str(error)}
    if isinstance(error, SyntaxError) and error.filename == FILE:
        return {"line": error.lineno or 1, "message": f"{type(error).__name__}: {error.msg}"}
    line, frames = 0, error.__traceback__
    while frames:
        if frames.tb_frame.f_code.co_filename == FILE:
            line = frames.tb_lineno
        frames = frames.tb_next
    message = f"{type(error).__name__}: {error}".removesuffix(": ")[:1000]
    if isinstance(error, ModuleNotFoundError):
        message += "; list packages under `requirements` in problem.yaml, and keep helpers in private/"
    return {"line": line, "message": message}
