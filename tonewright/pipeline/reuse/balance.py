"""Choose labels for new rows, so that a split with rows from other settings moves toward balance."""

import math
from collections import Counter
from functools import cached_property

import numpy as np

from tonewright.pipeline.planning.requirements import label_grid
from tonewright.pipeline.planning.split import Part

Cell = tuple[str, dict[str, str]]  # a language and one label of each axis
_Feature = tuple[object, ...]


class Balance:
    """Counts one recipe's scripts by label and by combination, against the even shares that the spec wants."""

    def __init__(self, part: Part) -> None:
        self._part = part
        self._counts = Counter[_Feature]()

    def add(self, language: str, labels: dict[str, str]) -> None:
        self._counts.update(_features(language, labels))

    def offers(self, language: str, labels: dict[str, str]) -> bool:
        return (language, labels) in self._cells

    def has_room(self, language: str, labels: dict[str, str]) -> bool:
        """Whether one more such script would keep every label within its share."""
        return all(self._counts[one] < math.ceil(self._targets[one]) for one in _features(language, labels))

    def take_neediest(self, language: str, labels: dict[str, str]) -> Cell:
        """Count and give the combination that is furthest below its share. A tie goes to the one given."""
        shortfalls = np.array([target - self._counts[one] for one, target in self._targets.items()])
        scores = self._members @ shortfalls
        is_tied = scores[self._cells.index((language, labels))] >= scores.max() - 1e-6
        cell = (language, labels) if is_tied else self._cells[int(scores.argmax())]
        self.add(*cell)
        return cell

    @cached_property
    def _cells(self) -> list[Cell]:
        part = self._part
        return [(language, labels) for labels in label_grid(part.recipe) for language in part.sampler.languages]

    @cached_property
    def _targets(self) -> dict[_Feature, float]:
        cells = Counter(one for cell in self._cells for one in _features(*cell))
        scripts = self._part.scripts
        return {one: scripts * count / len(self._cells) for one, count in cells.items()}

    @cached_property
    def _members(self) -> np.ndarray:
        """For each combination, which of the targets it counts toward."""
        features = [set(_features(*cell)) for cell in self._cells]
        return np.array([[one in own for one in self._targets] for own in features], dtype=float)


def _features(language: str, labels: dict[str, str]) -> list[_Feature]:
    return [("language", language), *labels.items(), (language, *sorted(labels.items()))]
