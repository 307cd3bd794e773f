"""Holds an answer against the reference's, by the suite's own oracle."""

from __future__ import annotations

import sys
from _blake2 import blake2b
from collections.abc import Callable
from functools import cached_property
from types import ModuleType
from typing import Any

from ...channel import callers, plain
from ...runners.digest import digest
from ...runners.results import ABSENT, PASSED, Finding, Results, broken, broken_checker, wrong

# A longer expected answer is kept as its hash, and computed again if it is ever needed.
LONGEST_KEPT = 512
SKIPPED = "An input is skipped where the reference raises, or its answer is too large to cross."


def fingerprint(answer: bytes) -> bytes:
    return answer if len(answer) <= LONGEST_KEPT else b"#" + blake2b(answer, digest_size=20).digest()


def define(source: str, filename: str, name: str, namespace: dict[str, Any]) -> Any:
    """Run a piece of the suite's own source, and return one thing that it defines."""
    callers.mark(namespace)
    exec(compile(source, filename, "exec", dont_inherit=True), namespace)
    if name not in namespace:
        raise NameError(f"{filename} does not define {name}")
    return namespace[name]


def load_reference(source: str, entry: str) -> Any:
    module = sys.modules["reference"] = ModuleType("reference")
    return define(source, "reference.py", entry, vars(module))


def load_oracle(source: str, namespace: dict[str, Any]) -> Callable[[Any, Any, Any], object]:
    if not source:
        return lambda arguments, expected, actual: actual == expected
    return define(source, "oracle.py", "same", dict(namespace))  # type: ignore[no-any-return]


class Marker:
    """Marks the answers to one suite of calls. `namespace` holds what its set-up code defines."""

    def __init__(self, part: dict[str, Any], entry: str, namespace: dict[str, Any], results: Results) -> None:
        self._part, self._entry, self._namespace, self._results = part, entry, namespace, results
        # Encoded values, or the source of those that aren't plain data.
        self._arguments: list[bytes | str] = part["arguments"]
        # Fingerprints that need no oracle. Empty where none is known, None where the input is skipped.
        self._expected: list[bytes | None] = part["expected"]

    @cached_property
    def _reference(self) -> Any:
        return load_reference(self._part["reference"], self._entry)

    @cached_property
    def _oracle(self) -> Callable[[Any, Any, Any], object]:
        return load_oracle(self._part["oracle"], self._namespace)

    def fresh(self, index: int) -> Any:
        source = self._arguments[index]
        return plain.loads(source) if isinstance(source, bytes) else eval(source, self._namespace)

    def settle(self, index: int, answer: Callable[[], object], is_expected: bool = False) -> None:
        results, expected, actual = self._results, ABSENT, ABSENT
        verdict: BaseException | Finding | None = None
        try:
            actual = answer()
            if is_expected:
                expected = actual
            elif self._part["reference"]:
                expected, verdict = self._compare(index, actual)
            if results.digests is not None:
                results.digests[index] = digest(actual, drain=True)
        except BaseException as error:
            verdict = error
        self._results.subject.end()
        finding = results.judge(verdict)
        if not results.wants_detail(finding):
            results.record(index, finding)
            return
        source = self._arguments[index]
        shown = source if isinstance(source, str) else results.show(list(self.fresh(index)), PASSED)
        known = self._expected[index]
        if expected is ABSENT and known and plain.is_plain(known):
            expected = plain.loads(known)
        results.record(
            index,
            finding,
            input=f"{self._entry}(*{shown})" if shown is source else f"{self._entry}({shown[1:-1]})",
            expected=results.show(expected, finding),
            actual=results.show(actual, finding),
        )

    def _compare(self, index: int, actual: object) -> tuple[object, Finding | None]:
        known = self._expected[index] or b""
        try:
            oracle = self._oracle
            expected = plain.loads(known) if plain.is_plain(known) else self._reference(*self.fresh(index))
        except Exception as error:
            return ABSENT, broken(
                f"the reference or the oracle failed: {self._results.subject.describe(error)}"
            )
        try:
            return expected, None if oracle(self.fresh(index), expected, actual) else wrong()
        except Exception:
            pass
        try:
            oracle(self.fresh(index), expected, expected)
        except Exception as error:
            return expected, broken_checker(
                f"the checker fails on the expected answer: {self._results.subject.describe(error)}"
            )
        return expected, wrong()
