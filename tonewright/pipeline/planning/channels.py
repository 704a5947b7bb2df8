"""Which dialogues pass through a room, a telephone line or a codec."""

import random

from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.schemas.base import seed_from
from tonewright.schemas.cues import Channel
from tonewright.schemas.slot import Slot


def channel_of(plan: BuildPlan, slot: Slot) -> Channel | None:
    """The channel of a slot's user turns. It ignores the labels and the attempt, so retries cannot link the two."""
    if slot.given:
        recorded = plan.splits[slot.split].source_rows[slot.position].recordings
        if any(turn.role == "user" and target in recorded for target, turn in slot.given.turns()):
            return None  # a recording stays as it is, and a dialogue has one channel
    return plan.spec.channels.at(random.Random(channel_seed(plan, slot, attempt=0)).random())


def channel_seed(plan: BuildPlan, slot: Slot, attempt: int) -> int:
    """The seed of one attempt's room or codec. Imported rows of one group share it, though each has its own slot."""
    return seed_from("channel", plan.spec.seed, slot.group) if slot.group else seed_from("channel", slot.seed, attempt)
