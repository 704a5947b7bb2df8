"""Rate, volume, events, scenes and channels, rendered on a take and journalled like any other result."""

from dataclasses import dataclass
from typing import Any

from tonewright.audio.clip import Clip
from tonewright.backends.base import CodeBackend, Identity
from tonewright.backends.gateway import ModelCall
from tonewright.cues.bank import Sound
from tonewright.cues.channel import VERSION as CHANNEL_VERSION
from tonewright.cues.render import VERSION, Edit, mix_settings, render, with_channel
from tonewright.qc.text.words import tokens
from tonewright.schemas.base import seed_from
from tonewright.schemas.cues import Channel, Cues
from tonewright.schemas.dialogue import Record, Step, Turn
from tonewright.schemas.step_params import MixParams
from tonewright.store.clips import ClipStore
from tonewright.tts.base import Line

_MIXER = CodeBackend("mixer", Identity("tonewright/mixer", str(VERSION), "Apache-2.0"))


class Mixed(Record):
    """The journalled result of a mix. The audio is in the clip store, under `sha256`."""

    sha256: str
    duration: float
    speech_span: tuple[float, float]
    edits: list[Edit]


@dataclass(frozen=True)
class MixPlan:
    """The edits that one take needs."""

    turn: Turn
    line: Line
    event: Sound | None
    scene: Sound | None
    settings: Cues
    channel: tuple[Channel, int] | None = None  # with its seed

    @classmethod
    def of(
        cls,
        turn: Turn,
        line: Line,
        sounds: list[Sound],
        settings: Cues,
        dialogue_seed: int,
        channel: tuple[Channel, int] | None = None,
    ) -> "MixPlan | None":
        events = [sound for sound in sounds if sound.label == turn.event]
        # The speaker's own cough should not be in a voice of the other gender.
        events = [sound for sound in events if sound.gender in (None, turn.gender)] or events
        scenes = [sound for sound in sounds if sound.label == turn.scene]
        event, scene = _drawn(events, line.seed), _drawn(scenes, dialogue_seed)  # a dialogue stays in one place
        is_edited = turn.rate or turn.volume or event or scene or channel
        return cls(turn, line, event, scene, settings, channel) if is_edited else None

    def call(self, speech_sha256: str) -> ModelCall[Mixed]:
        sounds = [sound and [sound.sha256, sound.name, sound.licence] for sound in (self.event, self.scene)]
        settings = mix_settings(self.settings, self.line.language)
        inputs = [speech_sha256, self.turn.rate, self.turn.volume, sounds, self.line.seed, self.line.text, settings]
        inputs += [[*self.channel, CHANNEL_VERSION]] if self.channel else []  # stored keys have no such entry
        return ModelCall("mix", _MIXER, inputs, Mixed)

    def render(self, speech: Clip, clips: ClipStore) -> Mixed:
        mix = render(
            speech,
            rate=self.turn.rate,
            volume=self.turn.volume,
            event=self.event,
            scene=self.scene,
            words=len(tokens(self.line.text, self.line.language)),
            language=self.line.language,
            seed=self.line.seed,
            settings=self.settings,
        )
        if self.channel:
            mix = with_channel(mix, *self.channel, self.turn.volume, self.settings)
        start, end = (round(seconds, 4) for seconds in mix.speech_span)
        sha256, duration = clips.put(mix.clip.encode()), round(mix.clip.duration, 4)
        return Mixed(sha256=sha256, duration=duration, speech_span=(start, end), edits=mix.edits)

    def steps(self, speech_sha256: str, mixed: Mixed, target: str) -> list[Step]:
        """One step for each edit. The last also holds the whole result."""
        call, steps, sounds = self.call(speech_sha256), [], {"event": self.event, "scene": self.scene}
        for number, edit in enumerate(mixed.edits, 1):
            sound = sounds.get(edit.name)
            params = MixParams(edit=edit.name, origin=sound.origin if sound else None, **edit.model_dump())
            fields: dict[str, Any] = {"take": self.line.take, "seed": self.line.seed}
            if sound:
                fields |= {"source": edit.source, "licence": edit.licence}
            steps.append(call.step(target, "passed", mixed if number == len(mixed.edits) else None, params, **fields))
        return steps


def _drawn(sounds: list[Sound], seed: int) -> Sound | None:
    """By rank, not by position, so that most draws stay the same when a bank grows."""
    return min(sounds, key=lambda sound: seed_from(seed, sound.sha256), default=None)
