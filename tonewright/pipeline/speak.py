"""The speaking stage: each turn is spoken and inspected until a take passes or the takes run out."""

from dataclasses import asdict, replace
from typing import Any

from tonewright.audio.clip import Clip, decode
from tonewright.errors import BadOutput, StoppedShort
from tonewright.pipeline.caller import Call
from tonewright.pipeline.draft import Draft
from tonewright.pipeline.inspector import Inspection, Sample, outcome
from tonewright.pipeline.workshop import Workshop
from tonewright.qc.gate import Fault
from tonewright.qc.signal import Signal, measure_signal
from tonewright.schemas.base import seed_from
from tonewright.schemas.dialogue import Record, Step, Turn
from tonewright.schemas.settings import Voice
from tonewright.tts.base import Line, SpeechEngine


class Take(Record):
    sha256: str
    signal: Signal
    controls: dict[str, Any]
    seed: int | None
    served_model: str | None


def speak_batch(shop: Workshop, drafts: list[Draft]) -> list[Draft]:
    return shop.each(_speak, drafts)


def _speak(shop: Workshop, draft: Draft) -> Draft:
    if draft.fault or draft.script is None:
        return draft
    script, steps = draft.script, list(draft.steps)
    for target, turn in draft.script.turns():
        if turn.role == "tool" or turn.sha256:
            continue
        spoken, fault = _record(shop, draft, target, turn, steps)
        script = script.with_turns({target: spoken})
        if fault:  # the later turns wait until this one is mended
            fault = Fault(fault.reason, f"{target} {turn.text!r}: {fault.detail}")
            return replace(draft, script=script, steps=tuple(steps), fault=fault, failed_turn=target)
    return replace(draft, script=script, steps=tuple(steps))


def _record(shop: Workshop, draft: Draft, target: str, turn: Turn, steps: list[Step]) -> tuple[Turn, Fault | None]:
    """The turn with its last take's findings, and that take's fault. Every take joins `steps`."""
    slot, spec = draft.slot, shop.blueprint.spec
    engine = shop.blueprint.tts[slot.tts]
    voice = slot.user_voice if turn.role == "user" else slot.assistant_voice
    turn = _voiced(turn, voice, keep_emotion="emotion" not in spec.splits[slot.split].drop_labels)
    lines = [
        Line(
            turn.text, slot.language, voice.name, turn.emotion, take, seed_from(slot.seed, draft.attempt, target, take)
        )
        for take in range(1, spec.qc.takes + 1)
    ]
    calls = [Call("tts", engine, {k: v for k, v in asdict(line).items() if k != "event"}, Take) for line in lines]
    for line, call in zip(lines, calls, strict=True):
        take, found = _try_take(shop, engine, line, call, target, later=calls[line.take :])
        details = {"text": line.text, "emotion": line.emotion} | ({"speaker": voice.person} if voice.speaker else {})
        details |= {"fault": "; ".join(fault.detail for fault in found.faults)} if found.faults else {}
        steps += [call.step(target, outcome(found.faults), take, details, voice=voice.name, take=line.take)]
        steps += found.steps
        if not found.faults:
            break
    clip = {"sha256": take.sha256, "duration": take.signal.duration} if take else {}
    return turn.model_copy(update=clip | found.findings), found.faults[0] if found.faults else None


def _try_take(
    shop: Workshop, engine: SpeechEngine, line: Line, call: Call[Take], target: str, later: list[Call[Take]]
) -> tuple[Take | None, Inspection]:
    take = shop.caller.stored(call)
    # A later take in the journal shows that this one failed, so it is never paid for again,
    # even if its request failed or its audio went with `.work`.
    if any(map(shop.caller.stored, later)) and not (take and shop.clips.get(take.sha256)):
        found = shop.inspector.replay(_sample(shop, line, take), target, line.take) if take else None
        gone = Inspection([Fault("not_kept" if take else "synthesis_error", "this take failed in an earlier run")])
        return take, found if found and found.faults else gone
    try:
        take = _take(shop, engine, line, call)
    except BadOutput as error:
        return None, Inspection([Fault("synthesis_error", str(error))])
    try:
        return take, shop.inspector.inspect(_sample(shop, line, take), target, line.take)
    except BadOutput as error:
        return take, Inspection([Fault("check_error", str(error))])


def _voiced(turn: Turn, voice: Voice, keep_emotion: bool) -> Turn:
    written_for = turn.emotion or turn.semantic_emotion
    emotions = {"emotion": written_for, "semantic_emotion": None}
    if not keep_emotion:
        emotions = {"emotion": None, "semantic_emotion": written_for}
    speaker = {"voice": voice.name, "gender": voice.gender, "age": voice.age}
    return turn.model_copy(update={"spoken_text": turn.text} | speaker | emotions)


def _take(shop: Workshop, engine: SpeechEngine, line: Line, call: Call[Take]) -> Take:
    def make() -> Take:
        speech = engine.speak(line)
        flac = speech.clip.encode()
        return Take(
            sha256=shop.clips.put(flac),
            signal=measure_signal(decode(flac)),  # of the clip as stored
            controls=speech.controls,
            seed=speech.seed,
            served_model=speech.served_model,
        )

    return shop.caller.run(call, make, still_usable=lambda take: shop.clips.get(take.sha256) is not None)


def _sample(shop: Workshop, line: Line, take: Take) -> Sample:
    def load() -> Clip:
        if (flac := shop.clips.get(take.sha256)) is None:
            raise StoppedShort("A clip vanished from .work during the build. Run the build again.")
        return decode(flac)

    return Sample(take.sha256, load, take.signal, line.language, line.text, line.emotion)
