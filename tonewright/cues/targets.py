"""Which measurements bear out a rate or volume label."""

from math import inf


def band(targets: dict[str, float], label: str) -> tuple[float, float]:
    """A third of the way to each neighbouring target, so that a gap always lies between two labels."""
    target = targets[label]
    below = max((other for other in targets.values() if other < target), default=-inf)
    above = min((other for other in targets.values() if other > target), default=inf)
    return target - (target - below) / 3, target + (above - target) / 3
