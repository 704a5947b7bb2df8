"""Divide voices, sounds and topics between the splits that hold them out and all the others."""

from collections.abc import Iterator

from tonewright.config.loader import SpecFile
from tonewright.cues.bank import Sound
from tonewright.pipeline.planning.allocation import SHARED, Item, extend
from tonewright.pipeline.planning.held_out import held_out_pairs
from tonewright.qc.text.similarity import normalize_text
from tonewright.schemas.settings import Voice
from tonewright.sources.rows import SourceRow
from tonewright.tts.base import SpeechEngine

Partition = dict[str, dict[str, str]]  # axis -> item -> the held-out split that owns it, or SHARED
# The `held_out` value that covers each axis. Sounds go with voices, since a cough identifies a person too.
_HELD_OUT_AS = {"voice": "voice", "sound": "voice", "topic": "topic"}


class SplitPartitioner:
    """Extends the dataset's stored partition to this spec's items. An item never changes its owner."""

    def __init__(
        self,
        file: SpecFile,
        stored: Partition,
        engines: dict[str, list[SpeechEngine]],
        languages: list[str],
        topics: list[str],
        sounds: list[Sound],
        sources: dict[str, list[SourceRow]],
    ) -> None:
        self._file, self._languages, self._topics, self._sounds = file, languages, topics, sounds
        generated = [split for split in engines if not file.spec.splits[split].source]
        sound_sides = frozenset(self._side(split, "sound") for split, used in engines.items() if used)
        topic_sides = frozenset(self._side(split, "topic") for split in generated)
        items = {
            "voice": list(self._voice_items(engines)),
            "sound": [Item(sound.origin, sound_sides, (sound.label, (sound.label, sound.gender))) for sound in sounds],
            "topic": [Item(normalize_text(topic), topic_sides) for topic in topics if generated],
        }
        self.partition: Partition = {}
        for axis, offered in items.items():
            if axis in stored or (held_out_pairs(file, _HELD_OUT_AS[axis]) and (offered or axis != "sound")):
                sides = self._with_imported(self._inherited(stored.get(axis, {}), axis), axis, sources)
                self.partition[axis] = extend(sides, offered, file.spec.seed)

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
        return [voice for voice in engine.voices if voice.language in (None, *self._languages)]

    def _voice_items(self, engines: dict[str, list[SpeechEngine]]) -> Iterator[Item]:
        offers: dict[str, list[tuple[str, str, Voice]]] = {}
        people: dict[tuple[str, str], str] = {}
        for split, used in engines.items():
            for engine in used:
                for voice in self._offered(engine):
                    offers.setdefault(voice.person, []).append((self._side(split, "voice"), engine.name, voice))
                    same_voice = (engine.family or engine.identity.model, voice.name.lower())
                    if people.setdefault(same_voice, voice.person) != voice.person:
                        message = f"'{voice.name}' has another `speaker` on another {same_voice[0]} engine; give it one"
                        raise self._file.error(("tts", engine.name, "voices"), message)
        for person, offer in offers.items():
            sides, names, (voice, *_) = zip(*offer, strict=True)
            usable = (frozenset(names), voice.language, frozenset(voice.emotions or ()))
            kinds = (usable[:2], (voice.gender, usable[:2]), (voice.gender, voice.age, usable))
            yield Item(person, frozenset(sides), kinds)

    def _with_imported(self, stored: dict[str, str], axis: str, sources: dict[str, list[SourceRow]]) -> dict[str, str]:
        """A source's speakers and topics are on its split's side, so no generator may use them on the other."""
        sides = dict(stored)
        for split, rows in sources.items():
            side, keys = self._side(split, axis), ("splits", split, "source")
            promised = bool(held_out_pairs(self._file, _HELD_OUT_AS[axis]))
            for row in rows:
                names = [normalize_text(row.topic)] if axis == "topic" and row.topic else []
                for turn in row.turns(recorded=True) if axis == "voice" else []:
                    if turn.voice is None and promised:
                        message = f"{row.cells.place} names no speaker, so its voice cannot be kept apart."
                        raise self._file.error(keys, f"{message} Give a `speaker` or `reply_speaker` column.")
                    names += [turn.voice.strip().lower()] if turn.voice else []
                for name in names:
                    if sides.setdefault(name, side) != side and promised:
                        hint = ", or set `speaker_prefix` if two people share that name" if axis == "voice" else ""
                        message = f"the {axis} '{name}' is on the other side of a held-out split. Take its rows out"
                        raise self._file.error(keys, f"{message}{hint}.")
        return sides

    def _side(self, split: str, axis: str) -> str:
        return split if _HELD_OUT_AS[axis] in self._file.spec.splits[split].held_out else SHARED

    def _inherited(self, stored: dict[str, str], axis: str) -> dict[str, str]:
        """A held-out split that was renamed takes its side along."""
        gone = set(stored.values()) - {SHARED, *self._file.spec.splits}
        new = {split for split, _ in held_out_pairs(self._file, _HELD_OUT_AS[axis])} - set(stored.values())
        renamed = dict(zip(sorted(gone), sorted(new), strict=False))
        return {name: renamed.get(side, side) for name, side in stored.items()}

    def _owned(self, split: str, axis: str, names: list[str], what: str) -> set[str]:
        sides = self.partition.get(axis, {})
        if ours := {name for name in names if sides.get(name) in (split, self._side(split, axis))}:
            return ours
        if not names or not held_out_pairs(self._file, _HELD_OUT_AS[axis]):
            return set(names)
        raise self._file.error(
            ("splits", split, "held_out"),
            f"every {what} belongs to the other side of a held-out split, and none ever changes sides. "
            f"Add more {axis}s.",
        )
