"""Rewards rollouts as verl calls it: ASSAY_SERVER=127.0.0.1:9000 python verl_reward.py"""

# In a trainer: reward.custom_reward_function.path=pkg://assay.verl and .name=compute_score
from assay.verl import compute_score

for code in ("def double(n): return 2 * n", "def double(n): return 4"):
    reward = compute_score(
        data_source="apps",
        solution_str=f"```python\n{code}\n```",
        ground_truth='{"fn_name": "double", "inputs": [[2], [5]], "outputs": [4, 10]}',
    )
    print(reward)
