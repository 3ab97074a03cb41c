"""Confidence intervals."""

import math


def wilson(count: float, total: float, z: float = 1.96) -> tuple[float, float]:
    """The Wilson interval of `count` in `total`: at 95%, unless `z` says otherwise."""
    centre = (count + z**2 / 2) / (total + z**2)
    spread = z * math.sqrt(count * (total - count) / total + z**2 / 4) / (total + z**2)
    return max(0.0, centre - spread), min(1.0, centre + spread)
