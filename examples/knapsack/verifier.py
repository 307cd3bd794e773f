"""Adds up the chosen items. Whatever else the artifact says, such as its own score, is not read."""

from typing import Any

from assay_cell.problem import Context, Observations


def verify(artifact: dict[str, Any], context: Context) -> Observations:
    instance = context.json("public/items.json")
    items = {item["id"]: item for item in instance["items"]}
    chosen = [items[number] for number in artifact["selected"]]
    weight = sum(item["weight"] for item in chosen)
    value = sum(item["value"] for item in chosen)
    optimum = context.json("private/optimum.json")["value"]
    return {
        "value": (value, "the sum over the chosen items in public/items.json"),
        "weight": (weight, "the sum over the chosen items in public/items.json"),
        "excess_weight": (max(0, weight - instance["capacity"]), "the weight above the capacity"),
        "gap": (optimum - value, "the distance to private/optimum.json, found by dynamic programming"),
    }
