"""A naive program for the problem `knapsack`, to start a search from."""

import json

with open("items.json") as file:
    problem = json.load(file)

# EVOLVE-BLOCK-START
items = problem["items"]
room, selected = problem["capacity"], []
for item in items:
    if item["weight"] <= room:
        room -= item["weight"]
        selected.append(item["id"])
# EVOLVE-BLOCK-END

with open("solution.json", "w") as file:
    json.dump({"selected": selected}, file)
