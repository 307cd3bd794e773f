"""Scores predictions on the held-back labels. The data is synthetic, with noise of deviation 0.3."""

import math
from typing import Any

from assay_cell.problem import Context, Observations


def verify(artifact: list[dict[str, Any]], context: Context) -> Observations:
    labels = {int(row["id"]): float(row["y"]) for row in context.csv("private/labels.csv")}
    how = "each id of test.csv has exactly one prediction"
    if sorted(row["id"] for row in artifact) != sorted(labels):
        return {"complete": (False, how)}
    errors = [row["y"] - labels[row["id"]] for row in artifact]
    rmse = math.sqrt(math.fsum(error * error for error in errors) / len(errors))
    return {"complete": (True, how), "rmse": (rmse, "the root mean square error on private/labels.csv")}
