"""Divide voices, sounds and topics between the splits that hold them out and all the others."""

from collections.abc import Iterable, Iterator

from tonewright.config.loader import SpecFile
from tonewright.cues.bank import Sound
from tonewright.pipeline.planning.separation.ownership import Offer, Ownership
from tonewright.pipeline.planning.separation.published_usage import PublishedUsage
from tonewright.qc.text.similarity import normalize_text
from tonewright.schemas.settings import Voice
from tonewright.schemas.speakers import speaker_keys
from tonewright.sources.rows import SourceRow
from tonewright.tts.base import SpeechEngine

Partition = dict[str, dict[str, str]]  # axis -> item -> the held-out split that owns it, or "" for all the others
# The `held_out` value that covers each axis. Sounds go with voices, since a cough identifies a person too.
_HELD_OUT_AS = {"voice": "voice", "sound": "voice", "topic": "topic"}


class SplitPartitioner:
    """Extends the dataset's stored partition to this spec's items. An item never changes its owner.

    What published or imported rows already use goes to their split's side, and the rest is shared out.
    """

    def __init__(
        self,
        file: SpecFile,
        stored: Partition,
        engines: dict[str, list[SpeechEngine]],
        languages: list[str],
        topics: list[str],
        sounds: list[Sound],
        sources: dict[str, list[SourceRow]],
        usage: PublishedUsage,
        assistants: Iterable[Voice],
    ) -> None:
        """The `assistants` are the voices that the spec names for that role. They are in no split's share."""
        self._assistants = {key for voice in assistants for key in speaker_keys(voice.person)}
        self._file, self._languages, self._topics, self._sounds = file, languages, topics, sounds
        generated = frozenset(split for split in engines if not file.spec.splits[split].source)
        speaking = frozenset(split for split, used in engines.items() if used)
        offers = {
            "voice": list(self._voice_offers(engines)),
            "sound": [Offer(sound.origin, speaking, (sound.label, (sound.label, sound.gender))) for sound in sounds],
            "topic": [Offer(normalize_text(topic), generated) for topic in topics if generated],
        }
        promises = usage.promises(file.spec)
        self._axes: dict[str, Ownership] = {}
        for axis, offered in offers.items():
            if axis in stored or (promises.pairs(_HELD_OUT_AS[axis]) and (offered or axis != "sound")):
                keys = speaker_keys if _HELD_OUT_AS[axis] == "voice" else lambda name: frozenset([name])
                ownership = self._axes[axis] = Ownership(promises, _HELD_OUT_AS[axis], stored.get(axis, {}), keys)
                imported = set(self._imported(axis, sources))
                ownership.pin(imported | set(self._published(axis, usage)))
                self._check_imported(axis, imported)
                ownership.allocate(offered, file.spec.seed)
        self.partition: Partition = {axis: ownership.owners for axis, ownership in self._axes.items()}

    def voices(self, split: str, engine: SpeechEngine) -> list[Voice]:
        offered = self._offered(engine)
        ours = self._owned(split, "voice", [voice.person for voice in offered], f"voice of '{engine.name}'")
        return [voice for voice in offered if voice.person in ours]

    def topics(self, split: str) -> list[str]:
        ours = self._owned(split, "topic", [normalize_text(topic) for topic in self._topics], "topic")
        return [topic for topic in self._topics if normalize_text(topic) in ours]

    def sounds(self, split: str, labels: set[str]) -> list[Sound]:
        ours = []
        for label in sorted(labels):
            offered = [sound for sound in self._sounds if sound.label == label]
            origins = self._owned(split, "sound", [sound.origin for sound in offered], f"'{label}' sound")
            ours += [sound for sound in offered if sound.origin in origins]
        return ours

    def _offered(self, engine: SpeechEngine) -> list[Voice]:
        voices = [voice for voice in engine.voices if voice.language in (None, *self._languages)]
        return [voice for voice in voices if self._assistants.isdisjoint(speaker_keys(voice.person))]

    def _voice_offers(self, engines: dict[str, list[SpeechEngine]]) -> Iterator[Offer]:
        offers: dict[str, list[tuple[str, str, Voice]]] = {}
        people: dict[tuple[str, frozenset[str]], frozenset[str]] = {}
        for split, used in engines.items():
            for engine in used:
                for voice in self._offered(engine):
                    offers.setdefault(voice.person, []).append((split, engine.name, voice))
                    family, person = engine.family or engine.identity.model, speaker_keys(voice.person)
                    if people.setdefault((family, speaker_keys(voice.name)), person) != person:
                        message = f"'{voice.name}' has another `speaker` on another {family} engine; give it one"
                        raise self._file.error(("tts", engine.name, "voices"), message)
        for name, offer in offers.items():
            splits, names, (voice, *_) = zip(*offer, strict=True)
            usable = (frozenset(names), voice.language, frozenset(voice.emotions or ()))
            kinds = (usable[:2], (voice.gender, usable[:2]), (voice.gender, voice.age, usable))
            yield Offer(name, frozenset(splits), kinds)

    def _published(self, axis: str, usage: PublishedUsage) -> Iterator[tuple[str, str]]:
        """What each split's kept rows use. A voice that is no longer the named assistant's counts like any other."""
        for split in usage.splits:
            used = usage.of(split)
            yield from ((split, name) for name in used[axis])
            for name in used["named assistant"] if axis == "voice" else ():
                if self._assistants.isdisjoint(speaker_keys(name)):
                    yield split, name

    def _imported(self, axis: str, sources: dict[str, list[SourceRow]]) -> Iterator[tuple[str, str]]:
        """The speakers or topics of each split's source."""
        kept_apart = {split for pair in self._file.spec.promises().pairs("voice") for split in pair}
        for split, rows in sources.items():
            for row in rows:
                if axis == "topic" and row.topic:
                    yield split, normalize_text(row.topic)
                for turn in row.recorded_people() if axis == "voice" else []:
                    if turn.voice:
                        if turn.role == "user":
                            self._check_not_assistant(split, turn.voice)
                        yield split, turn.voice.strip().lower()
                    elif split in kept_apart:
                        raise self._file.error(
                            ("splits", split, "source"),
                            f"{row.cells.place} names no speaker, so its voice cannot be kept apart. "
                            "Give a `speaker` or `reply_speaker` column.",
                        )

    def _check_not_assistant(self, split: str, speaker: str) -> None:
        if "voice" in self._file.spec.splits[split].held_out and self._assistants & speaker_keys(speaker):
            message = (
                f"{split} holds out voice, but its speaker '{speaker}' is also `assistant.voice`. Name another voice, "
                "or set `speaker_prefix` if two people share that name."
            )
            raise self._file.error(("splits", split, "source"), message)

    def _check_imported(self, axis: str, imported: set[tuple[str, str]]) -> None:
        for split in reversed(self._file.spec.splits):
            for name in sorted(name for user, name in imported if user == split):
                if self._axes[axis].is_barred(split, name):
                    hint = ", or set `speaker_prefix` if two people share that name" if axis == "voice" else ""
                    message = f"the {axis} '{name}' is on the other side of a held-out split. Take its rows out{hint}."
                    raise self._file.error(("splits", split, "source"), message)

    def _owned(self, split: str, axis: str, names: list[str], what: str) -> set[str]:
        ownership = self._axes.get(axis)
        if ownership and (ours := {name for name in names if ownership.may_use(split, name)}):
            return ours
        if not (names and ownership and ownership.is_promised):
            return set(names)
        raise self._file.error(
            ("splits", split, "held_out"),
            f"every {what} belongs to the other side of a held-out split or is in its published rows, and none ever "
            f"changes sides. Add more {axis}s.",
        )
