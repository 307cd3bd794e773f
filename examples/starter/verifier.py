"""Recomputes the facts about an artifact. Candidates see public/, and never this file or private/."""

from assay_cell.problem import Context, Observations


def verify(artifact: dict[str, float], context: Context) -> Observations:
    points = context.json("private/held_back.json")
    error = sum(abs(artifact["slope"] * x + artifact["intercept"] - y) for x, y in points) / len(points)
    # Each observation is a number, a bool or a string, with how it was established.
    return {
        "rises": (artifact["slope"] > 0, "the slope is positive"),
        "error": (error, "the mean absolute error on private/held_back.json"),
    }
