"""Tests that each stand alone."""

from __future__ import annotations

import ast
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from ..runners.context import Part, Planning, Session
from ..runners.digest import digest
from ..runners.planning.literals import NotData
from ..runners.planning.plainness import is_plain
from ..runners.planning.rewrite import watch_asserts
from ..runners.planning.source import BrokenSuite, Source, Usage
from ..runners.planning.vacuity import reasons
from ..runners.probe import PROBE, Probe, attempt
from ..runners.results import broken

if TYPE_CHECKING:
    from ..contract import Row, Statements


def plan(statements: Statements, planning: Planning) -> list[Part]:
    tests: list[tuple[object, str, str]] = []
    rows: list[Row] = []
    seconds = statements.get("seconds_each", 0)
    impure = planning.plan["impure"] = []
    for number, text in enumerate(statements.get("tests", ()), 1):
        try:
            source = Source(f"test {number}", text)
            own, row = Usage(source.tree), _row(source, planning)
            if not (planning.is_plain and is_plain(source.tree)):
                impure.append(number - 1)
            planning.vacuity += list(reasons(source.tree, planning.plan["entry"])) or [""]
            relations = watch_asserts(source)
            body = source.tree.body
            if not body:
                raise BrokenSuite(f"test {number}, line 1: it is empty")
            # A pasted test function is meant to be run.
            names = [n.name for n in body if isinstance(n, ast.FunctionDef) and n.name.startswith("test")]
            called = Usage(*(n for n in body if not isinstance(n, ast.FunctionDef))).loaded
            body += [ast.parse(f"{name}()").body[0] for name in names if name not in called]
            relation = relations.get(id(body[-1]), "")
            tests.append((source.compile_tests(), text.strip(), relation))
            planning.usage.merge(own)
        except BrokenSuite as error:
            tests.append((str(error), text.strip(), ""))
            row = {"relation": "broken", "message": str(error), "source": text.strip()}
        rows.append({**row, "seconds": seconds})
    if planning.tabulator and planning.tabulator.function:
        planning.table = {"function": planning.tabulator.function, "rows": rows, "noun": "test"}
    planning.plan["flaw"] = next((test[0] for test in tests if isinstance(test[0], str)), "")
    planning.is_plain = not impure
    return [{"noun": "test", "tests": tests, "count": len(tests), "seconds": seconds}]


def _row(source: Source, planning: Planning) -> Row:
    if planning.tabulator and (body := source.tree.body):
        with suppress(NotData):
            return {**planning.tabulator.row(source, body[0]), "goes_on": len(body) > 1}
    return {}


def run(part: Part, session: Session) -> None:
    names, results, only = session.names, session.results, set(session.job["only"])
    probe = names[PROBE] = Probe(results)
    first = results.add_part(part)
    base = names.module("__main__")
    answers: list[bytes] = []
    if results.digests is not None and names.entry:
        names[names.entry] = base[names.entry] = _digesting(names[names.entry], answers)
    for index, (code, source, relation) in enumerate(part["tests"], first):
        if results.finished:
            return
        if only and index not in only:
            continue
        probe.reset()
        answers.clear()
        names.missed = False
        if isinstance(code, str):
            finding = broken(code)
        else:
            finding = attempt(results, partial(exec, code, dict(base)), part["seconds"])
        if names.entry and finding.builtin == "NameError" and finding.cause == "EXCEPTION" and names.missed:
            # The code owes only the entry point.
            finding = broken(finding.message)
        probe.record(index, finding, source, relation)
        if answers and results.digests is not None:
            results.digests[index] = answers[0] if len(answers) == 1 else digest(answers)


def _digesting(entry: Any, answers: list[bytes]) -> Any:
    """Digest each answer as it is given, since the test may go on to change it."""
    if isinstance(entry, type) or not callable(entry):
        return entry

    def call(*arguments: object, **keywords: object) -> object:
        answer = entry(*arguments, **keywords)
        if any(found := digest(answer)):
            answers.append(found)
        return answer

    return call
