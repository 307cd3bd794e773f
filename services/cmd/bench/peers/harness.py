"""What the peers share. Each is run as `PEER SAMPLES TASKS WORKERS RESULTS`, on files of JSON lines."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any

Row = dict[str, Any]


def read(path: str) -> list[Row]:
    with open(path, encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def tasks_by(key: str) -> dict[str, Row]:
    return {str(task[key]): task for task in read(sys.argv[2])}


def score(passes: Callable[[Row], bool]) -> None:
    """Have forked workers take the samples in turn, and write whether each passed."""
    samples, (queue, feed), (verdicts, sink) = read(sys.argv[1]), os.pipe(), os.pipe()
    for _ in range(int(sys.argv[3])):
        if not os.fork():
            os.close(feed)
            passed = []
            while taken := os.read(queue, 4):
                if passes(samples[index := int.from_bytes(taken, "little")]):
                    passed.append(index)
            for index in passed:
                os.write(sink, b"%d\n" % index)
            os._exit(0)
    os.close(sink)
    for index in range(len(samples)):
        os.write(feed, index.to_bytes(4, "little"))
    os.close(feed)
    with open(verdicts) as lines:
        all_passed = set(map(int, lines))
    for _ in range(int(sys.argv[3])):
        if os.wait()[1]:
            sys.exit("a worker failed")
    with open(sys.argv[4], "w") as results:
        results.writelines(json.dumps({"passed": i in all_passed}) + "\n" for i in range(len(samples)))
