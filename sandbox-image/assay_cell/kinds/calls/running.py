"""Calls the entry point on many inputs, and compares its answers with a reference's."""

from __future__ import annotations

import sys
from _blake2 import blake2b
from collections.abc import Callable
from functools import cached_property, partial
from types import ModuleType
from typing import Any, cast

from ...channel import callers, plain
from ...channel.errors import Interruption
from ...runners.digest import digest
from ...runners.names import Names
from ...runners.remote import Remote
from ...runners.results import ABSENT, PASSED, Finding, Results, broken, broken_checker, wrong

# A longer expected answer is kept as its hash, and computed again if it is ever needed.
LONGEST_KEPT = 512
_MAX_BATCH = 512
_SKIPPED = "An input is skipped where the reference raises, or its answer is too large to cross."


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


class CallsRun:
    """Inputs go out in batches. An answer with the very bytes that were expected is not even decoded."""

    def __init__(self, part: dict[str, Any], names: Names, results: Results) -> None:
        self._part = part
        self._names = names
        self._results = results
        self._link = cast(Remote, results.subject)
        self._function = names[names.entry]
        # Encoded values, or the source of those that aren't plain data.
        self._arguments: list[bytes | str] = part["arguments"]
        # Fingerprints that need no oracle. Empty where none is known, None where the input is skipped.
        self._expected: list[bytes | None] = part["expected"]
        self._namespace = names.module("__main__")

    @cached_property
    def _reference(self) -> Any:
        return load_reference(self._part["reference"], self._names.entry)

    @cached_property
    def _oracle(self) -> Callable[[Any, Any, Any], object]:
        return load_oracle(self._part["oracle"], self._namespace)

    def run(self) -> None:
        results, count = self._results, len(self._arguments)
        results.add_part(self._part)
        index, size = 0, 32
        while index < count and not results.finished:
            end = index
            while end < min(index + size, count) and self._is_batched(end):
                end += 1
            if end > index:
                done = self._batch(index, end)
                index, size = done, min(size * 4, _MAX_BATCH) if done == end else 1
                continue
            if self._expected[index] is None:
                self._link.caveats[_SKIPPED] = None
                results.record(index, Finding("S", message=_SKIPPED))
            else:
                self._settle(index, partial(self._single, index))
            index += 1

    def _is_batched(self, index: int) -> bool:
        return type(self._arguments[index]) is bytes and self._expected[index] is not None

    def _fresh(self, index: int) -> Any:
        source = self._arguments[index]
        return plain.loads(source) if isinstance(source, bytes) else eval(source, self._namespace)

    def _single(self, index: int) -> object:
        self._link.begin(self._part["seconds"][index])
        return self._function(*self._fresh(index))

    def _batch(self, start: int, end: int) -> int:
        """Run calls until the candidate stops streaming, and return the index of the next."""
        link, results, seconds = self._link, self._results, self._part["seconds"]
        is_quiet = results.digests is None and not results.wants_detail(PASSED)
        for index in range(start, end):
            try:
                if index == start:
                    link.begin(seconds[index])
                    link.send("batch", [self._function])
                    link.wire.send(b"\n".join(self._arguments[start:end]))  # type: ignore[arg-type]
                    link.end()
                link.watch.streaming = end - index > 4
                link.watch.start(link.wire, seconds[index])
                answer = link.wire.receive()
            except Interruption as fault:
                self._settle(index, partial(link.cut, fault))
                return index + 1
            finally:
                link.watch.streaming = False
            if not plain.is_plain(answer):
                self._settle(index, partial(link.conclude, answer))
                return index + 1
            is_expected = self._expected[index] in (answer, fingerprint(answer))
            if is_expected and is_quiet:
                results.outcomes[index] = "P"
                continue
            self._settle(index, partial(self._decode, answer), is_expected)
            if results.finished or link.broken:
                return index + 1
        return end

    def _decode(self, answer: bytes) -> object:
        try:
            return plain.loads(answer)
        except Interruption as fault:
            self._link.cut(fault)

    def _settle(self, index: int, answer: Callable[[], object], is_expected: bool = False) -> None:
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
        self._link.end()
        finding = results.judge(verdict)
        if not results.wants_detail(finding):
            results.record(index, finding)
            return
        source = self._arguments[index]
        shown = source if isinstance(source, str) else results.show(list(self._fresh(index)), PASSED)
        known = self._expected[index]
        if expected is ABSENT and known and plain.is_plain(known):
            expected = plain.loads(known)
        results.record(
            index,
            finding,
            input=f"{self._names.entry}(*{shown})"
            if shown is source
            else f"{self._names.entry}({shown[1:-1]})",
            expected=results.show(expected, finding),
            actual=results.show(actual, finding),
        )

    def _compare(self, index: int, actual: object) -> tuple[object, Finding | None]:
        known = self._expected[index] or b""
        try:
            oracle = self._oracle
            expected = plain.loads(known) if plain.is_plain(known) else self._reference(*self._fresh(index))
        except Exception as error:
            return ABSENT, broken(f"the reference or the oracle failed: {self._link.describe(error)}")
        try:
            return expected, None if oracle(self._fresh(index), expected, actual) else wrong()
        except Exception:
            pass
        try:
            oracle(self._fresh(index), expected, expected)
        except Exception as error:
            return expected, broken_checker(
                f"the checker fails on the expected answer: {self._link.describe(error)}"
            )
        return expected, wrong()
