"""Tests the Python client, given the addresses of a working server and of one whose sandbox is broken."""

import importlib
import sys
import unittest
from pathlib import Path

import assay
from assay import Client, RewardError, RewardFunction
from assay.verl import compute_score

working, broken = sys.argv[1:]
RIGHT = "```python\ndef f():\n    return 1\n```"


class ClientTest(unittest.TestCase):
    def test_every_module_imports(self):
        root = Path(assay.__file__).parent
        for path in root.glob("*/v1/*.py"):
            importlib.import_module(".".join(path.relative_to(root.parent).with_suffix("").parts))

    def test_trl_call_with_conversations(self):
        reward = RewardFunction(Client(working))
        completions = [[{"role": "assistant", "content": text}] for text in (RIGHT, "", "\ud83d", None)]
        rewards = reward(
            prompts=[""] * 4, completions=completions, tests=["assert f() == 1"] * 4, trainer_state=None
        )
        self.assertEqual(rewards, [1.0, 0.0, 0.0, 0.0])
        self.assertEqual(reward.__name__, "assay")

    def test_what_is_not_judged_is_never_a_reward(self):
        for client, columns, cause in [
            (Client(broken), {"tests": ["assert f() == 1"]}, "could not be judged"),
            (Client(working, key="wrong"), {"tests": ["assert f() == 1"]}, "API key"),
            (Client(working), {"task_id": ["absent"]}, "absent"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(RewardError, cause):
                RewardFunction(client, dataset="builtin", retries=1)(completions=[RIGHT], **columns)

    def test_a_row_with_no_tests_gets_none(self):
        for columns in ({}, {"test_list": [None]}, {"input_output": [""], "task_id": [1]}):
            with self.subTest(columns), self.assertWarnsRegex(UserWarning, "no tests"):
                self.assertEqual(RewardFunction(Client(working))(completions=[RIGHT], **columns), [None])

    def test_verl_call(self):
        call = {"data_source": "x", "solution_str": RIGHT, "ground_truth": '["assert f() == 1"]'}
        self.assertEqual(RewardFunction(Client(working))(**call), 1.0)
        self.assertEqual(compute_score(**call, server=working), 1.0)
        with self.assertRaisesRegex(RewardError, "could not be judged"):
            compute_score(**call, server=broken, retries=0)


unittest.main(argv=sys.argv[:1])
