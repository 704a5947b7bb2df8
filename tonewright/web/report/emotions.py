"""Confusion matrices of the requested emotion against the predicted one."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

import scipy  # it loads each subpackage on first use

from tonewright.audit.database import Database
from tonewright.audit.emotions import read_confusion
from tonewright.schemas.labels import EMOTIONS

ABSTAINED = "unsure"
_FIRST_TAKES = """SELECT asked, emotion, count(*) FROM heard
    WHERE stage = 'emotion' AND coalesce(take, 1) = 1 AND NOT is_repeat AND asked IS NOT NULL GROUP BY ALL"""


@dataclass(frozen=True)
class ConfusionMatrix:
    """Clips counted by requested and predicted emotion, for one classifier."""

    cells: Counter[tuple[str, str]]  # asked, heard
    known: set[str]  # only these can be agreed with

    @property
    def asked(self) -> list[str]:
        return _ordered({asked for asked, _ in self.cells})

    @property
    def heard(self) -> list[str]:
        return _ordered({heard for _, heard in self.cells} | (set(self.asked) & self.known))

    def clips(self, emotion: str) -> int:
        return sum(count for (asked, _), count in self.cells.items() if asked == emotion)

    @property
    def scored(self) -> int:
        return sum(map(self.clips, self.known))

    @property
    def agreed(self) -> int:
        return sum(self.cells[emotion, emotion] for emotion in self.known)

    @property
    def mean_recall(self) -> float:
        """The recall averaged over emotions, so that many neutral replies cannot hide a weak one."""
        return fmean(self.cells[name, name] / self.clips(name) for name in self.asked if name in self.known)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% Wilson interval of the share of clips that agree."""
        low, high = scipy.stats.binomtest(self.agreed, self.scored).proportion_ci(method="wilson")
        return low, high


def confusions(database: Database, subsample: Database) -> dict[str, ConfusionMatrix]:
    """Return the classifier's matrices on first takes and on kept clips, and the witness's on kept clips."""
    confusion = read_confusion(database)

    def of(stage: str, cells: Mapping[tuple[str, str | None], int]) -> ConfusionMatrix:
        known = {label for (name, _), labels in confusion.known.items() if name == stage for label in labels}
        return ConfusionMatrix(Counter({(asked, heard or ABSTAINED): n for (asked, heard), n in cells.items()}), known)

    return {
        "first": of("emotion", {(asked, heard): n for asked, heard, n in subsample.sql(_FIRST_TAKES).fetchall()}),
        "kept": of("emotion", confusion.confusion("emotion")),
        "witness": of("witness", confusion.confusion("witness")),
    }


def _ordered(emotions: set[str]) -> list[str]:
    return [*(emotion for emotion in EMOTIONS if emotion in emotions), *sorted(emotions - set(EMOTIONS))]
