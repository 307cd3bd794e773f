"""Runs doctest examples. Each example is a test."""

from __future__ import annotations

import ast
import doctest
from itertools import count
from typing import Any

from ...channel.errors import Interruption
from ...runners.context import Part, Session
from ...runners.planning.comparisons import guard_operators
from ...runners.results import Finding, Results, wrong


class _Stop(BaseException):
    """Ends a docstring whose later examples could mean nothing."""


class _Runner(doctest.DocTestRunner):
    def __init__(self, results: Results, indexes: dict[int, int], sources: dict[int, str]) -> None:
        super().__init__(verbose=False)
        self._results = results
        self._indexes = indexes
        self._sources = sources

    def settle(self, test: doctest.DocTest, example: doctest.Example, error: Any, actual: str) -> None:
        results = self._results
        finding = results.judge(error)
        texts = {
            "input": self._sources[id(example)].strip(),
            "expected": example.want.strip(),
            "actual": actual.strip(),
        }
        results.record(self._indexes[id(example)], finding, **texts)
        if results.finished or results.subject.broken or finding.outcome in "UT":
            raise _Stop

    def report_success(self, out: Any, test: doctest.DocTest, example: doctest.Example, got: str) -> None:
        self.settle(test, example, None, got)

    def report_failure(self, out: Any, test: doctest.DocTest, example: doctest.Example, got: str) -> None:
        self.settle(test, example, wrong(), got)

    def report_unexpected_exception(
        self, out: Any, test: Any, example: doctest.Example, exc_info: Any
    ) -> None:
        self.settle(test, example, exc_info[1], "")


def _guarded(source: str) -> str:
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return source
    guard_operators(tree)
    return ast.unparse(tree) + "\n" if tree.body else source


def run(part: Part, session: Session) -> None:
    names, results = session.names, session.results
    subject, numbers = results.subject, count(results.add_part(part))
    namespace = names.module("__main__", part["path"])
    if part["code"]:
        exec(part["code"], namespace)
    for line, text in part["texts"]:
        test = doctest.DocTestParser().get_doctest(text, namespace, part["path"], part["path"], line)
        indexes = {id(example): next(numbers) for example in test.examples}
        if results.finished or not indexes:
            continue
        for example in test.examples:
            # These would hide later failures from the runner.
            example.options.update({doctest.REPORT_ONLY_FIRST_FAILURE: False, doctest.FAIL_FAST: False})
            if example.options.get(doctest.SKIP):
                results.record(indexes[id(example)], Finding("S"))
        sources = {id(example): example.source for example in test.examples}
        if not subject.is_remote:
            for example in test.examples:
                example.source = _guarded(example.source)
        try:
            subject.begin()
            _Runner(results, indexes, sources).run(test, out=lambda text: None)
        except _Stop:
            pass
        except Interruption as fault:
            results.record(min(indexes.values()), results.judge(fault), part["path"])
        subject.end()
