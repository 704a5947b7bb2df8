"""One take of one line: spoken, mixed and inspected."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import Any

from tonewright.audio.clip import Clip, decode
from tonewright.audio.signal import Signal, measure_signal
from tonewright.backends.gateway import ModelCall
from tonewright.errors import BadOutput, StoppedShort
from tonewright.pipeline.stages.context import StageContext
from tonewright.pipeline.stages.mix import Mixed, Mixing
from tonewright.qc.checker import CheckResult, Sample, outcome
from tonewright.qc.gate import Fault
from tonewright.schemas.dialogue import Record, Step
from tonewright.schemas.settings import Voice
from tonewright.tts.base import Line, SpeechEngine


class Take(Record):
    sha256: str
    signal: Signal
    controls: dict[str, Any]
    seed: int | None
    served_model: str | None
    spoken_text: str | None = None
    source: str | None = None


@dataclass(frozen=True)
class TakeRunner:
    context: StageContext
    engine: SpeechEngine
    voice: Voice
    line: Line
    mixing: Mixing | None
    target: str

    @cached_property
    def call(self) -> ModelCall[Take]:
        inputs = asdict(self.line) | {"voice_revision": self.voice.revision}
        # Stored keys depend on this: an input that is not in use stays out.
        unused = [name for name in ("event", "voice_revision") if inputs[name] is None]
        return ModelCall(
            "tts", self.engine, {name: value for name, value in inputs.items() if name not in unused}, Take
        )

    def run(self, later: list["TakeRunner"]) -> CheckResult:
        take = self.context.gateway.stored(self.call)
        # A later take in the journal shows that this one failed, so it is never paid for again,
        # even if its request failed or its audio went with `.work`.
        if any(self.context.gateway.stored(other.call) for other in later) and not (take and self._has_audio(take)):
            return self._recorded(take, self._as_it_failed(take))
        try:
            take = self.context.gateway.run(self.call, self._speak, still_usable=self._has_audio)
        except BadOutput as error:
            return self._recorded(None, CheckResult([Fault("synthesis_error", str(error))]))
        found = self._inspect(take)
        clip = {
            "sha256": take.sha256,
            "duration": take.signal.duration,
            "spoken_text": take.spoken_text or self.line.text,
        }
        found.findings = clip | found.findings
        return self._recorded(take, found)

    def _speak(self) -> Take:
        speech = self.engine.speak(self.line)
        flac = speech.clip.encode()
        return Take(
            sha256=self.context.clips.put(flac),
            signal=measure_signal(decode(flac)),  # of the clip as stored
            controls=speech.controls,
            seed=speech.seed,
            served_model=speech.served_model,
            spoken_text=speech.spoken_text,
            source=speech.source,
        )

    def _inspect(self, take: Take) -> CheckResult:
        checker, mixed = self.context.checker, None
        # Before the mix, which would make a near-silent take loud.
        if faults := checker.signal_faults(self._sample(take, None)):
            return CheckResult(faults)
        if mixing := self.mixing:
            try:
                mixed = self.context.gateway.run(
                    mixing.call(take.sha256),
                    lambda: mixing.make(self._load(take.sha256), self.context.clips),
                    still_usable=self._is_stored,
                )
            except BadOutput as error:
                return CheckResult([Fault("cue_missed", str(error))])
        sample = self._sample(take, mixed)
        try:
            found = checker.inspect(sample, self.target, self.line.take)
        except BadOutput as error:
            found = CheckResult([Fault("check_error", str(error))])
        if not found.faults:
            checker.call_witness(sample, found, self.target, self.line.take)
        found.steps[:0] = self._mix_steps(take, mixed)
        found.findings |= {"sha256": mixed.sha256, "duration": mixed.duration} if mixed else {}
        return found

    def _as_it_failed(self, take: Take | None) -> CheckResult:
        if take:
            mixed = self._stored_mix(take)
            found = self.context.checker.replay(self._sample(take, mixed), self.target, self.line.take)
            if found and found.faults:
                found.steps[:0] = self._mix_steps(take, mixed)
                return found
        return CheckResult([Fault("not_kept" if take else "synthesis_error", "this take failed in an earlier run")])

    def _recorded(self, take: Take | None, found: CheckResult) -> CheckResult:
        line, voice = self.line, self.voice
        details = {"text": line.text, "emotion": line.emotion} | ({"speaker": voice.person} if voice.speaker else {})
        details |= {"event": line.event} if line.event else {}
        details |= {"voice_licence": voice.licence} if voice.licence else {}
        details |= {"fault": "; ".join(fault.detail for fault in found.faults)} if found.faults else {}
        fields = {"voice": voice.name, "take": line.take, "source": take and take.source}
        found.steps.insert(0, self.call.step(self.target, outcome(found.faults), take, details, **fields))
        return found

    def _has_audio(self, take: Take) -> bool:
        """A shard keeps only the final mix, which will do unless a new listener needs the take itself."""
        if self._is_stored(take):
            return True
        mixed = self._stored_mix(take)
        return mixed is not None and self._is_stored(mixed) and self.context.checker.has_listened_to(take.sha256)

    def _is_stored(self, made: Take | Mixed) -> bool:
        return self.context.clips.get(made.sha256) is not None

    def _stored_mix(self, take: Take) -> Mixed | None:
        return self.context.gateway.stored(self.mixing.call(take.sha256)) if self.mixing else None

    def _mix_steps(self, take: Take, mixed: Mixed | None) -> list[Step]:
        return self.mixing.steps(self.mixing.call(take.sha256), mixed, self.target) if self.mixing and mixed else []

    def _sample(self, take: Take, mixed: Mixed | None) -> Sample:
        line = self.line
        speech = Sample(
            take.sha256, partial(self._load, take.sha256), take.signal, line.language, line.text, line.emotion
        )
        return (
            replace(speech, sha256=mixed.sha256, load=partial(self._load, mixed.sha256), unmixed=speech)
            if mixed
            else speech
        )

    def _load(self, sha256: str) -> Clip:
        if (flac := self.context.clips.get(sha256)) is None:
            raise StoppedShort("A clip vanished from .work during the build. Run the build again.")
        return decode(flac)
