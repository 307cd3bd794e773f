"""Evaluates a suite's inputs, and computes the reference's answers to them."""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from ...channel import plain
from ...channel.errors import CannotCross, Malformed
from ...channel.wire import MAX_MESSAGE
from ...runners import closed
from ...runners.planning.source import BrokenSuite
from ...runners.planning.table import as_text
from .marking import LONGEST_KEPT, SKIPPED, fingerprint, load_oracle, load_reference

if TYPE_CHECKING:
    from ...contract import Calls, Row


def plan_calls(calls: Calls, entry: str, namespace: dict[str, Any]) -> tuple[dict[str, Any], list[Row]]:
    """Return the calls as a part, and as rows. `namespace` holds what the set-up code defines."""
    source, oracle_source = calls.get("reference", ""), calls.get("oracle", "")
    try:
        reference = load_reference(source, entry) if source else None
        oracle = load_oracle(oracle_source, namespace)
    except BaseException as error:
        raise BrokenSuite(
            f"the reference or the oracle does not load: {type(error).__name__}: {error}"
        ) from error
    arguments: list[bytes | str] = []
    expected: list[bytes | None] = []
    seconds = []
    rows: list[Row] = []
    floor, factor = calls.get("seconds_each", 0), calls.get("reference_factor", 0)
    for number, text in enumerate(calls.get("arguments", ()), 1):
        fresh: Callable[[], Any] = partial(_evaluate, text, namespace, number)
        row: Row = {}
        try:
            encoded = (tree := _as_tree(text)) or plain.dumps(fresh())
            # The reference gets what a candidate gets, down to the order of a set.
            fresh = partial(plain.loads, encoded)
            row = {"call": as_text(closed.dump_call(fresh(), {}, may_share=not tree))}
            arguments.append(encoded)
        except CannotCross:
            arguments.append(text)
        known, answer, spent = _consult(reference, oracle, fresh, "random" in source)
        expected.append(known)
        seconds.append(max(floor, factor * spent) if floor else 0)
        if known is None:
            row = {"relation": "skipped", "message": SKIPPED}
        elif row:
            row.update({"relation": "reference" if reference else "anything", "seconds": seconds[-1]})
            row["expected"] = as_text(
                answer if len(answer) <= LONGEST_KEPT else b"#" + hashlib.sha256(answer).digest()
            )
        rows.append(row)
    part = {"noun": "input", "reference": source, "oracle": oracle_source, "count": len(arguments)}
    return {**part, "arguments": arguments, "expected": expected, "seconds": seconds}, rows


def _consult(
    reference: Any, oracle: Any, fresh: Callable[[], Any], is_random: bool
) -> tuple[bytes | None, bytes, float]:
    """Return the reference's answer as a fingerprint and in the closed encoding, and the time it took."""
    if reference is None:
        return b"", b"", 0
    values = fresh()
    started = time.process_time()
    try:
        answer = reference(*values)
    except Exception:
        return None, b"", 0
    known = None if _is_vast(answer) else _shortcut(oracle, fresh(), answer, is_random)
    # A candidate's time includes encoding its answer, so the reference's does too.
    spent = time.process_time() - started
    return known, closed.dumps(answer) if known else b"", spent


def _as_tree(text: str) -> bytes:
    """Encode arguments that are written as JSON and mean the same in Python. Others give nothing."""
    try:
        return plain.from_json(text) if text.startswith("[") and "\\" not in text else b""
    except Malformed:
        return b""


def _evaluate(text: str, namespace: dict[str, Any], number: int) -> list[Any]:
    try:
        try:
            # Many times faster than compiling, and the same value where it works.
            values = json.loads(text) if "\\" not in text else eval(text, namespace)
        except ValueError:
            values = eval(text, namespace)
    except Exception as error:
        raise BrokenSuite(f"input {number}: {type(error).__name__}: {error}") from error
    if not isinstance(values, list | tuple):
        raise BrokenSuite(
            f"input {number}: the arguments must be a tuple or a list, not {type(values).__name__}"
        )
    return list(values)


def _is_vast(answer: object) -> bool:
    """Whether an answer has too many items for any candidate's to cross. Encoding it could exhaust memory."""
    if not isinstance(answer, list | tuple):
        return False
    items = sum(len(row) if isinstance(row, list | tuple) else 1 for row in answer)
    # An item takes at least a digit and a comma.
    return 2 * items > MAX_MESSAGE


def _shortcut(oracle: Any, values: list[Any], answer: object, is_random: bool) -> bytes:
    """Give the fingerprint of an answer that is sure to pass, or nothing. A random one is kept whole."""
    try:
        encoded = plain.dumps(answer)
        # NaN is not equal to a copy of itself.
        copy = plain.loads(encoded) if b'"float"' in encoded else answer
        kept = encoded if is_random else fingerprint(encoded)
        return kept if oracle(values, answer, copy) else b""
    except (CannotCross, Exception):
        return b""
