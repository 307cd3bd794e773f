"""Calls openai/human-eval, with its own limit of 3 s."""

import os
import sys

from human_eval.evaluation import evaluate_functional_correctness

samples, tasks, workers, results = sys.argv[1:]
evaluate_functional_correctness(samples, [1], int(workers), 3.0, tasks)
os.rename(f"{samples}_results.jsonl", results)
