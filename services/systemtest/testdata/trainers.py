"""Prints the rewards that TRL's and verl's own calling code get: python trainers.py ROWS SAMPLES URL

Both packages are installed without their dependencies. So TRL's method is taken from its source, and
given the little of torch that it uses; verl's modules are loaded by path.
"""

import ast
import contextlib
import importlib.util
import json
import math
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pyarrow.parquet

from assay import RewardFunction


def source_of(package, path):
    return Path(importlib.util.find_spec(package).origin).parent / path


def load(path, package=False):
    search = [str(path.parent)] if package else None
    name = path.parent.name + "_" + path.stem
    spec = importlib.util.spec_from_file_location(name, path, submodule_search_locations=search)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def function_in(path, name, **names):
    (node,) = (n for n in ast.walk(ast.parse(path.read_text())) if getattr(n, "name", "") == name)
    node.decorator_list = []
    exec("from __future__ import annotations\n" + ast.unparse(node), names)
    return names[name]


def by_trl(rows, replies):
    torch = mock.MagicMock(nan=math.nan)
    torch.isnan().all().any.return_value = False
    calculate = function_in(
        source_of("trl", "trainer/grpo_trainer.py"),
        "_calculate_rewards",
        torch=torch,
        nn=SimpleNamespace(Module=type("Module", (), {})),
        is_async_callable=lambda function: False,
        profiling_context=lambda *_: contextlib.nullcontext(),
        gather=lambda rewards: rewards,
    )
    trainer = mock.Mock(
        reward_funcs=[RewardFunction()],
        reward_processing_classes=[None],
        reward_func_names=["assay"],
        environments=None,
    )
    completions = [[{"role": "assistant", "content": reply}] for reply in replies]
    calculate(trainer, rows, [row["prompt"] for row in rows], completions, [[0]] * len(rows))
    return torch.tensor.call_args.args[0]


def by_verl(rows, replies):
    sys.modules["verl.utils.import_utils"] = load(source_of("verl", "utils/import_utils.py"))
    path = source_of("verl", "trainer/ppo/reward.py")
    call = function_in(path, "_call_with_kwargs")
    find = function_in(
        path, "get_custom_reward_fn", partial=partial, inspect=__import__("inspect"), _call_with_kwargs=call
    )
    setting = {"custom_reward_function": {"path": "pkg://assay.verl", "name": "compute_score"}}
    compute_score = find(SimpleNamespace(reward=setting))

    def reward(row, reply):
        return compute_score(
            data_source=row["data_source"],
            solution_str=reply,
            ground_truth=row["reward_model"]["ground_truth"],
            extra_info={**row["extra_info"], "num_turns": None, "rollout_reward_scores": {}},
        )

    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(reward, rows, replies))


def by_sandbox_fusion(url):
    client = load(source_of("verl", "utils/reward_score/sandbox_fusion/__init__.py"), package=True)
    program = {"inputs": ["2", "5"], "outputs": ["4", "10"]}
    return [
        client.compute_score(url, None, 1024, f"```python\n{code}\n```", cases, timeout=60)[0]
        for code, cases in [
            ("print(2 * int(input()))", program),
            ("print(4)", program),
            ("def f(n): return 2 * n", {**program, "fn_name": "f"}),
        ]
    ]


table = pyarrow.parquet.read_table(sys.argv[1]).to_pylist()
samples = [json.loads(line) for line in Path(sys.argv[2]).read_text().splitlines()]
given = [table[sample["row"]] for sample in samples], [sample["solution"] for sample in samples]
results = {"trl": by_trl(*given), "verl": by_verl(*given), "fusion": by_sandbox_fusion(sys.argv[3])}
print(json.dumps(results))
