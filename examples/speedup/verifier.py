"""Calls the function in its own cell, and has the sandbox say how much CPU time that cell used.

The timed lists are drawn from the seed and each is used once, so no answer can be known beforehand.
"""

from bisect import bisect_right, insort

from assay_cell.problem import Code, Context, Observations

TIMED_LISTS = 5
LENGTH = 2000


def reference(values: list[int]) -> int:
    seen: list[int] = []
    count = 0
    for value in values:
        count += len(seen) - bisect_right(seen, value)
        insort(seen, value)
    return count


def verify(artifact: Code, context: Context) -> Observations:
    # Each call gets a copy, since the function's changes to its argument come back.
    cases = context.json("private/cases.json")
    wrong = sum(artifact(list(values)) != reference(values) for values in cases)
    seconds = 0.0
    for _ in range(TIMED_LISTS):
        values = [context.random.randint(-5000, 5000) for _ in range(LENGTH)]
        call = artifact.timed(list(values))
        wrong += call.value != reference(values)
        seconds += call.cpu_seconds
    return {
        "wrong_answers": (wrong, "on private/cases.json and on the timed lists"),
        "cpu_seconds": (round(seconds, 6), f"for {TIMED_LISTS} calls, measured outside the function's cell"),
    }
