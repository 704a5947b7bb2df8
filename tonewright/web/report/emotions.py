"""The emotion that was asked for, against the one that the gate and the witness heard."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from math import sqrt
from statistics import fmean

from tonewright.audit.database import Database
from tonewright.audit.listeners import read_hearings
from tonewright.schemas.labels import EMOTIONS

ABSTAINED = "unsure"
_Z = 1.96
_FIRST_TAKES = """SELECT asked, emotion, count(*) FROM heard
    WHERE stage = 'emotion' AND coalesce(take, 1) = 1 AND NOT is_repeat AND asked IS NOT NULL GROUP BY ALL"""


@dataclass(frozen=True)
class Confusion:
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
        """Each emotion weighs the same, so that many neutral replies cannot hide a weak one."""
        return fmean(self.cells[name, name] / self.clips(name) for name in self.asked if name in self.known)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        centre = self.agreed + _Z**2 / 2
        spread = _Z * sqrt(self.agreed * (1 - self.agreed / self.scored) + _Z**2 / 4)
        low, high = (round(abs(end) / (self.scored + _Z**2), 9) for end in (centre - spread, centre + spread))
        return low, high


def confusions(database: Database) -> dict[str, Confusion]:
    """The gate on first takes, the gate on the clips that were kept, and the witness on those."""
    hearings = read_hearings(database)

    def of(stage: str, cells: Mapping[tuple[str, str | None], int]) -> Confusion:
        known = {label for (listener, _), labels in hearings.known.items() if listener == stage for label in labels}
        return Confusion(Counter({(asked, heard or ABSTAINED): n for (asked, heard), n in cells.items()}), known)

    return {
        "first": of("emotion", {(asked, heard): n for asked, heard, n in database.sql(_FIRST_TAKES).fetchall()}),
        "kept": of("emotion", hearings.confusion("emotion")),
        "witness": of("witness", hearings.confusion("witness")),
    }


def _ordered(emotions: set[str]) -> list[str]:
    return [*(emotion for emotion in EMOTIONS if emotion in emotions), *sorted(emotions - set(EMOTIONS))]
