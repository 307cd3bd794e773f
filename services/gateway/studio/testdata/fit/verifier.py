from itertools import pairwise
from math import sqrt


def verify(artifact, context):
    roots = sorted(sqrt(x) for x in {0, 1, *artifact})
    error = max((b - a) ** 2 / (4 * (a + b)) for a, b in pairwise(roots))
    return {
        "error": (round(error, 5), "the widest gap between the line and the curve"),
        "knots": (len(artifact), "the length of the list"),
    }
