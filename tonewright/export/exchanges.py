"""Split a dialogue into exchanges of a user's turn and its reply, for trainers whose target is speech."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from tonewright.audio.clip import Clip, decode
from tonewright.export.omissions import LeftOut
from tonewright.export.output import Item
from tonewright.export.targets import TOP_GRADE, answer, is_graded
from tonewright.schemas.dialogue import Turn


@dataclass(frozen=True)
class Utterance:
    """What one speaker says before the other does: one turn, or several joined."""

    target: str  # the name of its last turn
    turn: Turn  # that turn, for its labels
    text: str  # with marks escaped
    flac: bytes | None  # None unless every turn has a clip


@dataclass(frozen=True)
class Exchange:
    """What the user says, and the reply to learn."""

    user: Utterance
    reply: Utterance


def exchanges(item: Item) -> list[Exchange]:
    """Every exchange of the dialogue, in order. The last is the query and its answer."""
    row = item.row
    if any(turn.grade not in (None, TOP_GRADE) for turn in row.history):
        raise LeftOut("low_graded_history")
    turns = [*list(row.turns())[: len(row.history) + 1], *answer(row)]
    if any(turn.tool_calls or turn.role == "tool" for _, turn in turns):
        raise LeftOut("tool_calls")
    said = [_joined(item, list(run)) for _, run in groupby(turns, lambda named: named[1].role)]
    if said[0].turn.role != "user":
        item.notes.add("opening_reply")
        del said[0]
    if not said or len(said) % 2:
        raise LeftOut("no_reply")
    unused = {"lower_grades": is_graded(row) and len(row.responses) > 1, "questions": row.questions}
    item.notes |= {reason for reason, present in unused.items() if present}
    return [Exchange(user, reply) for user, reply in zip(said[::2], said[1::2], strict=True)]


def _joined(item: Item, turns: list[tuple[str, Turn]]) -> Utterance:
    text, flacs = item.plain(" ".join(turn.text for _, turn in turns)), [item.clips.get(name) for name, _ in turns]
    if len(flacs) == 1 or not all(flacs):
        return Utterance(*turns[-1], text, flacs[0] if all(flacs) else None)
    clips = [decode(flac) for flac in flacs if flac]
    rate = clips[0].rate
    whole = Clip(np.concatenate([clip.resampled(rate).samples for clip in clips]), rate)
    return Utterance(*turns[-1], text, whole.encode())
