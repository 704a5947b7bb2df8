"""The range of measurements within which a rate or volume label is true."""

from math import inf


def band(targets: dict[str, float], label: str) -> tuple[float, float]:
    """The range up to a third of the way to each neighbouring target, so that two labels never touch."""
    target = targets[label]
    below = max((other for other in targets.values() if other < target), default=-inf)
    above = min((other for other in targets.values() if other > target), default=inf)
    return target - (target - below) / 3, target + (above - target) / 3
