"""Rewards rollouts by their rows' own columns, as TRL calls it: python trl_reward.py 127.0.0.1:9000"""

import sys

from assay import Client, RewardFunction

# In a trainer: GRPOTrainer(..., reward_funcs=reward)
reward = RewardFunction(Client(*sys.argv[1:]))

doubling = '{"inputs": ["2", "5"], "outputs": ["4", "10"]}'
replies = ["print(2 * int(input()))", "print(4)", "print(4)"]
print(
    reward(
        prompts=["Double a number."] * 3,
        completions=[[{"role": "assistant", "content": f"```python\n{code}\n```"}] for code in replies],
        # A column of APPS and TACO. The last row has no tests.
        input_output=[doubling, doubling, ""],
    )
)
