"""Checks a packing in exact arithmetic. With a tolerance, a search would learn to overlap by that much."""

from fractions import Fraction
from itertools import combinations

from assay_cell.problem import Context, Observations


def verify(artifact: dict[str, list[list[float]]], context: Context) -> Observations:
    # By way of their decimal spelling, so that circles written as touching do touch.
    circles = [[Fraction(str(number)) for number in circle] for circle in artifact["circles"]]
    outside = sum(min(x, y, 1 - x, 1 - y) < radius for x, y, radius in circles)
    overlapping = sum(
        (x1 - x2) ** 2 + (y1 - y2) ** 2 < (r1 + r2) ** 2
        for (x1, y1, r1), (x2, y2, r2) in combinations(circles, 2)
    )
    return {
        "circles_outside": (outside, "circles that cross an edge, in exact arithmetic"),
        "overlapping_pairs": (overlapping, "all 325 pairs, in exact arithmetic"),
        "sum_of_radii": (float(sum(radius for _, _, radius in circles)), "added up from the artifact"),
    }
