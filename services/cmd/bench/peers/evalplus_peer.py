"""Calls EvalPlus's checker as its own command does. The first run caches the expected values."""

import os
import pickle
import sys
from typing import Any

import harness
from evalplus.eval import PASS, untrusted_check

CACHE = f"{sys.argv[2]}.pickle"


def prepare(task: harness.Row) -> list[dict[str, Any]]:
    """Return the checker's arguments for the base inputs, and for the added ones."""
    from evalplus.data.mbpp import mbpp_deserialize_inputs
    from evalplus.eval._special_oracle import MBPP_OUTPUT_NOT_NONE_TASKS
    from evalplus.gen.util import trusted_exec

    is_mbpp, entry = task["task_id"].startswith("Mbpp"), task["entry_point"]
    parts = []
    for name in ("base_input", "plus_input"):
        inputs = mbpp_deserialize_inputs(task["task_id"], task[name]) if is_mbpp else task[name]
        is_match = is_mbpp and entry in MBPP_OUTPUT_NOT_NONE_TASKS
        expected, seconds = trusted_exec(
            task["prompt"] + task["canonical_solution"], inputs, entry, True, is_match
        )
        facts = {"dataset": "mbpp" if is_mbpp else "humaneval", "entry_point": entry, "atol": task["atol"]}
        parts.append({**facts, "inputs": inputs, "expected": expected, "ref_time": seconds})
    return parts


if not os.path.exists(CACHE):
    with open(CACHE, "wb") as draft:
        pickle.dump({name: prepare(task) for name, task in harness.tasks_by("task_id").items()}, draft)
with open(CACHE, "rb") as cache:
    PARTS = pickle.load(cache)


def passes(sample: harness.Row) -> bool:
    verdicts = [
        untrusted_check(code=sample["solution"], fast_check=True, **part)[0]
        for part in PARTS[sample["task_id"]]
    ]
    return verdicts == [PASS, PASS]


harness.score(passes)
