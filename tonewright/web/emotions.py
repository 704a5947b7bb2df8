"""The emotion that was asked for, against the one that the gate and the witness heard."""

from collections import Counter
from dataclasses import dataclass
from math import sqrt
from statistics import fmean

from tonewright.audit.database import Database
from tonewright.schemas.labels import EMOTIONS

ABSTAINED = "unsure"
_GENTLE = ("comforting", "sorry")
_Z = 1.96
_PAIRS = {
    "first": "SELECT asked, emotion FROM heard WHERE stage = 'emotion' AND coalesce(take, 1) = 1 AND NOT is_repeat",
    "kept": """SELECT emotion, heard_emotion FROM turns WHERE heard_emotion IS NOT NULL
        OR emotion_verified IS NOT NULL OR emotion_confidence IS NOT NULL""",
    # A witness that listened and named no emotion did not agree.
    "witness": """SELECT emotion, witness_emotion FROM turns WHERE witness_emotion IS NOT NULL
        OR (id, target) IN (SELECT (id, target) FROM steps WHERE stage = 'witness' AND outcome <> 'check_error')""",
}
# A listener's scores name the emotions that it knows.
_KNOWN = """SELECT DISTINCT stage, unnest(json_keys(params, '$.scores')) FROM steps
    WHERE stage IN ('emotion', 'witness') AND json_valid(params)"""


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
    known = database.sql(_KNOWN).fetchall()
    found = {}
    for name, pairs in _PAIRS.items():
        query = f"SELECT asked, heard, count(*) FROM ({pairs}) pairs(asked, heard) WHERE asked NOT NULL GROUP BY ALL"
        cells = Counter({(asked, heard or ABSTAINED): n for asked, heard, n in database.sql(query).fetchall()})
        listed = {emotion for stage, emotion in known if stage == ("witness" if name == "witness" else "emotion")}
        found[name] = Confusion(cells, listed or {asked for asked, _ in cells if asked not in _GENTLE})
    return found


def _ordered(emotions: set[str]) -> list[str]:
    return [*(emotion for emotion in EMOTIONS if emotion in emotions), *sorted(emotions - set(EMOTIONS))]
