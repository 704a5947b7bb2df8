"""One take of one line: spoken, mixed and checked."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from tonewright.audio.clip import Clip
from tonewright.audio.signal import Signal, measure_signal
from tonewright.backends.gateway import ModelCall
from tonewright.errors import BadOutput, Unanswered
from tonewright.languages.forms import pronunciations_in
from tonewright.pipeline.stages.context import StageContext
from tonewright.pipeline.stages.mix import Mixed, MixPlan
from tonewright.pipeline.stages.voice_references import voice_reference
from tonewright.qc.checker import CheckResult
from tonewright.qc.checks.base import ClipSample, VoiceReference
from tonewright.qc.verdict import Fault, outcome
from tonewright.schemas.dialogue import Record
from tonewright.schemas.settings import Voice
from tonewright.schemas.step_params import SpeechParams
from tonewright.store.failures import FailedCall
from tonewright.tts.base import Line, SpeechEngine


class Take(Record):
    """The journalled result of a TTS call. The audio is in the clip store, under `sha256`."""

    sha256: str
    signal: Signal
    controls: dict[str, Any]
    seed: int | None
    served_model: str | None
    spoken_text: str | None = None
    source: str | None = None


@dataclass(frozen=True)
class TakeRunner:
    """Makes one take, or finds it in the journal, and puts it through the clip checks."""

    context: StageContext
    engine: SpeechEngine
    voice: Voice
    line: Line
    mix: MixPlan | None
    split: str
    target: str
    text: str  # as written; `line.text` is in words
    is_last_check: bool = False  # if a checker gives no answer now, find out whether the clip is to blame
    _clips: dict[str, Clip] = field(default_factory=dict, init=False)  # those already in memory, by hash

    @cached_property
    def call(self) -> ModelCall[Take]:
        phonemes = self.engine.corrected_phonemes(self.line)
        inputs = asdict(self.line) | {"voice_revision": self.voice.revision, "phonemes": phonemes}
        # Stored keys depend on this: an input that is not in use stays out.
        unused = [name for name in ("event", "voice_revision", "phonemes") if inputs[name] is None]
        used = {name: value for name, value in inputs.items() if name not in unused}
        return ModelCall("tts", self.engine, used, Take)

    @cached_property
    def _reference(self) -> VoiceReference | None:
        return voice_reference(self.context, self.engine, self.voice, self.line.language, self.line.emotion)

    def run(self, replaces: Sequence[FailedCall]) -> CheckResult:
        """`replaces` are the line's earlier takes. Raises Unanswered if a checker gave no answer."""
        gateway = self.context.gateway
        # A take that another replaced is never paid for again, even if its audio went with `.work`.
        if (take := gateway.stored(self.call)) and gateway.failure(self.call) and not self._has_audio(take):
            return self._recorded(take, self._as_it_failed(take))
        try:
            take = gateway.run(self.call, self._speak, self._has_audio, replaces)
        except BadOutput as error:
            return self._recorded(None, CheckResult([Fault("synthesis_error", str(error))]))
        result = self._mix_and_check(take)
        spoken_text = take.spoken_text or self.line.text
        clip = {"sha256": take.sha256, "duration": take.signal.duration, "spoken_text": spoken_text}
        result.turn_fields = clip | result.turn_fields
        return self._recorded(take, result)

    def _speak(self) -> Take:
        speech = self.engine.speak(self.line)
        sha256 = self.context.clips.put(speech.clip.encode())
        clip = self._clips[sha256] = speech.clip.as_stored()
        return Take(
            sha256=sha256,
            signal=measure_signal(clip),
            controls=speech.controls,
            seed=speech.seed,
            served_model=speech.served_model,
            spoken_text=speech.spoken_text,
            source=speech.source,
        )

    def _mix_and_check(self, take: Take) -> CheckResult:
        # Before the mix, which would make a near-silent take loud.
        if faults := self._early_faults(take):
            return CheckResult(faults)
        mixed = None
        if mix := self.mix:
            try:
                mixed = self.context.gateway.run(
                    mix.call(take.sha256),
                    lambda: mix.render(self._load(take.sha256), self.context.clips),
                    self._is_stored,
                )
            except BadOutput as error:
                return CheckResult([Fault("cue_missed", str(error))])
        result = self._check(take, mixed)
        result.turn_fields |= {"sha256": mixed.sha256, "duration": mixed.duration} if mixed else {}
        return result

    def _check(self, take: Take, mixed: Mixed | None) -> CheckResult:
        sample = self._sample(take, mixed)
        control = sample.as_test_tone() if self.is_last_check else None
        try:
            result = self.context.clip_checker.run(sample, self.target, self.line.take, control=control)
        except Unanswered:
            raise
        except BadOutput as error:
            result = CheckResult([Fault("check_error", str(error))])
        result.steps[:0] = self.mix.steps(take.sha256, mixed, self.target) if self.mix and mixed else []
        return result

    def _as_it_failed(self, take: Take) -> CheckResult:
        """The verdict on a take whose audio is gone, from the journal alone."""
        if faults := self._early_faults(take):
            return CheckResult(faults)
        checker, mixed = self.context.clip_checker, self._stored_mix(take)
        gating = replace(checker, checks=[check for check in checker.checks if check.gates])
        sample = self._sample(take, mixed)
        if all(checker.has_measured(check, sample) for check in gating.checks):
            result = gating.run(sample, self.target, self.line.take)
            if result.faults:
                result.steps[:0] = self.mix.steps(take.sha256, mixed, self.target) if self.mix and mixed else []
                return result
        return CheckResult([Fault("not_kept", "this take failed in an earlier run")])

    def _recorded(self, take: Take | None, result: CheckResult) -> CheckResult:
        """The result, with the take's own step first."""
        line, voice = self.line, self.voice
        params = SpeechParams(
            text=line.text,
            emotion=line.emotion,
            speaker=voice.person if voice.speaker else None,
            event=line.event,
            voice_licence=voice.licence,
            is_named_assistant=voice == self.context.plan.named_assistants.get(self.engine.name),
            fault="; ".join(fault.detail for fault in result.faults) or None,
        )
        fields = {"voice": voice.name, "take": line.take, "source": take and take.source}
        result.steps.insert(0, self.call.step(self.target, outcome(result.faults), take, params, **fields))
        return result

    def _early_faults(self, take: Take) -> list[Fault]:
        """Those that need no model: the wrong engine answered, or the signal is bad."""
        if fault := self.context.plan.served_models.fault(self.split, "tts", self.engine, take.served_model):
            return [fault]
        return self.context.plan.backends.checks.signal.verdict(take.signal, self._sample(take, None)).faults

    def _has_audio(self, take: Take) -> bool:
        """A shard keeps only the final mix, which will do unless a new check needs the take itself."""
        if self._is_stored(take):
            return True
        if (mixed := self._stored_mix(take)) is None or not self._is_stored(mixed):
            return False
        checker, sample = self.context.clip_checker, self._sample(take, mixed)
        checks = self.context.plan.backends.checks.clips
        return all(checker.has_measured(check, sample) for check in checks if check.hears_unmixed)

    def _is_stored(self, made: Take | Mixed) -> bool:
        return self.context.clips.has(made.sha256)

    def _stored_mix(self, take: Take) -> Mixed | None:
        return self.context.gateway.stored(self.mix.call(take.sha256)) if self.mix else None

    def _load(self, sha256: str) -> Clip:
        if sha256 not in self._clips:
            self._clips[sha256] = self.context.load_clip(sha256)
        return self._clips[sha256]

    def _sample(self, take: Take, mixed: Mixed | None) -> ClipSample:
        line, load = self.line, self._load
        sample = ClipSample(
            take.sha256, partial(load, take.sha256), take.signal, line.language, self.text, line.emotion
        )
        pronunciations = pronunciations_in(self.text, self.context.plan.spec.pronunciations)
        sample = replace(sample, pronunciations=pronunciations, reference=self._reference)
        return (
            replace(sample, sha256=mixed.sha256, load=partial(load, mixed.sha256), unmixed=sample) if mixed else sample
        )
