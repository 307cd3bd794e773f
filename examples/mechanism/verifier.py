"""Simulates the carriage with the given parameters. The measurements are synthetic.

`worst_travel` comes from random draws, so it depends on the seed that the record holds.
"""

import math

from assay_cell.problem import Context, Observations

FORCE = 10.0
DRAWS = 200


def damping_ratio(mass: float, damping: float, stiffness: float) -> float:
    return damping / (2 * math.sqrt(stiffness * mass))


def peak_travel(mass: float, damping: float, stiffness: float) -> float:
    ratio = damping_ratio(mass, damping, stiffness)
    overshoot = math.exp(-math.pi * ratio / math.sqrt(1 - ratio**2)) if ratio < 1 else 0
    return FORCE / stiffness * (1 + overshoot)


def after_a_knock(mass: float, damping: float, stiffness: float, time: float) -> float:
    """The position of an underdamped carriage after an impulse of 2 N s."""
    decay = damping / (2 * mass)
    frequency = math.sqrt(stiffness / mass - decay**2)
    return 2 / (mass * frequency) * math.exp(-decay * time) * math.sin(frequency * time)


def verify(artifact: dict[str, float], context: Context) -> Observations:
    parameters = artifact["mass"], artifact["damping"], artifact["stiffness"]
    ratio = damping_ratio(*parameters)
    travel = max(
        peak_travel(*(value * context.random.uniform(0.98, 1.02) for value in parameters))
        for _ in range(DRAWS)
    )
    found: Observations = {
        "mass": (artifact["mass"], "read from the artifact"),
        "damping_ratio": (round(ratio, 9), "damping / (2 * sqrt(stiffness * mass))"),
        "worst_travel": (round(travel, 9), f"the highest peak in {DRAWS} seeded draws within 2%"),
    }
    if ratio < 0.99:
        rows = context.csv("private/knock_response.csv")
        errors = [after_a_knock(*parameters, float(row["time"])) - float(row["position"]) for row in rows]
        error = math.sqrt(math.fsum(e * e for e in errors) / len(errors))
        # Rounded, since the last digits of exp and sin differ between systems and would not replay.
        found["prediction_error"] = (round(error, 9), "RMS, in metres, on private/knock_response.csv")
    return found
