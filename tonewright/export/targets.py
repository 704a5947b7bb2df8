"""Choose a dialogue's training targets: its best reply, and its preference pairs."""

from collections.abc import Iterator
from typing import NamedTuple

from tonewright.export.omissions import LeftOut
from tonewright.qc.text.similarity import normalize_text
from tonewright.schemas.dialogue import Dialogue, Turn

TOP_GRADE, _LEAST_CHOSEN = 4, 3


class Reply(NamedTuple):
    """A response turn and its name, such as `response-2`."""

    target: str
    turn: Turn

    @property
    def grade(self) -> int:
        return self.turn.grade or 0


class Pair(NamedTuple):
    """A preference pair of two replies to one query."""

    chosen: Reply
    rejected: Reply
    in_words: bool  # false where the order holds only for the audio


def is_graded(row: Dialogue) -> bool:
    return any(turn.grade is not None for turn in row.responses)


def answer(row: Dialogue) -> list[Reply]:
    """Return the top reply if the replies are graded alternatives, or all of them if they are a sequence."""
    replies = _replies(row)
    if not replies:
        raise LeftOut("no_reply")
    if not is_graded(row):
        return replies
    for reply in replies:
        if reply.grade == TOP_GRADE and reply.turn.grade_verified is not False:
            return [reply]
    raise LeftOut("no_top_reply")


def pairs(row: Dialogue) -> Iterator[Pair]:
    """Yield each reply of grade 3 or 4 paired with each worse one, best first."""
    graded = sorted((reply for reply in _replies(row) if reply.grade), key=lambda reply: -reply.grade)
    # Words that were also spoken for a higher grade lost it by their delivery, and text alone cannot show that.
    best_of_words = {normalize_text(reply.turn.text): reply.grade for reply in reversed(graded)}
    sure = [reply for reply in graded if reply.turn.grade_verified is not False]
    for chosen in sure:
        for rejected in sure:
            if chosen.grade >= _LEAST_CHOSEN and chosen.grade > rejected.grade:
                in_words = all(
                    best_of_words[normalize_text(reply.turn.text)] == reply.grade for reply in (chosen, rejected)
                )
                yield Pair(chosen, rejected, in_words)


def _replies(row: Dialogue) -> list[Reply]:
    return [Reply(target, turn) for target, turn in row.turns() if target.startswith("response")]
