"""Rewards a file of samples in batches, as a trainer would, and prints how many passed."""

import json
import sys
from pathlib import Path

from assay import Client, RewardFunction

BATCH = 256

rows = [json.loads(line) for line in Path(sys.argv[2]).read_text().splitlines()]
reward = RewardFunction(Client(sys.argv[1]), answer="completion")
passed = 0
for start in range(0, len(rows), BATCH):
    batch = rows[start : start + BATCH]
    passed += reward(
        completions=[r["completion"] for r in batch], task_id=[r["task_id"] for r in batch]
    ).count(1)
print(passed)
