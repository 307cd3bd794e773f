"""Checks a function, then rewards three rollouts: python example.py 127.0.0.1:9000"""

import sys

from assay import Client, RewardFunction, Verdict

with Client(*sys.argv[1:]) as client:
    reply = client.check("def add(a, b):\n    return a + b\n", tests="assert add(2, 3) == 5")
    print(Verdict.Name(reply.verdict))

    # With TRL: GRPOTrainer(..., reward_funcs=RewardFunction(client)), on rows with `tests` or a `task_id`.
    reward = RewardFunction(client, partial=True)
    rollouts = [
        "```python\ndef add(a, b):\n    return a + b\n```",
        "```python\ndef add(a, b):\n    return a * b\n```",
        "I would rather not.",
    ]
    tests = ["assert add(2, 2) == 4", "assert add(2, 3) == 5"]
    print(reward(completions=rollouts, tests=[tests] * len(rollouts)))
