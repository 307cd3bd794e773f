"""Calls the entry point on many inputs, from the tests' own cell."""

from __future__ import annotations

from functools import partial
from typing import Any, cast

from ...channel import plain
from ...channel.errors import Interruption
from ...runners.names import Names
from ...runners.remote import Remote
from ...runners.results import PASSED, Finding, Results
from .marking import SKIPPED, Marker, fingerprint

_MAX_BATCH = 512


class CallsRun(Marker):
    """Inputs go out in batches. An answer with the very bytes that were expected is not even decoded."""

    def __init__(self, part: dict[str, Any], names: Names, results: Results) -> None:
        super().__init__(part, names.entry, names.module("__main__"), results)
        self._link = cast(Remote, results.subject)
        self._function = names[names.entry]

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
                self._link.caveats[SKIPPED] = None
                results.record(index, Finding("S", message=SKIPPED))
            else:
                self.settle(index, partial(self._single, index))
            index += 1

    def _is_batched(self, index: int) -> bool:
        return type(self._arguments[index]) is bytes and self._expected[index] is not None

    def _single(self, index: int) -> object:
        self._link.begin(self._part["seconds"][index])
        return self._function(*self.fresh(index))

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
                self.settle(index, partial(link.cut, fault))
                return index + 1
            finally:
                link.watch.streaming = False
            if not plain.is_plain(answer):
                self.settle(index, partial(link.conclude, answer))
                return index + 1
            is_expected = self._expected[index] in (answer, fingerprint(answer))
            if is_expected and is_quiet:
                results.outcomes[index] = "P"
                continue
            self.settle(index, partial(self._decode, answer), is_expected)
            if results.finished or link.broken:
                return index + 1
        return end

    def _decode(self, answer: bytes) -> object:
        try:
            return plain.loads(answer)
        except Interruption as fault:
            self._link.cut(fault)
