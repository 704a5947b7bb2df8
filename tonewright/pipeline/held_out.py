"""Keep the promise of `held_out`, or refuse the spec before anything is made."""

from collections.abc import Mapping, Sequence
from itertools import permutations

from tonewright.backends.base import Backend
from tonewright.backends.families import family_of
from tonewright.pipeline.spec_file import SpecFile
from tonewright.prompts.template import Prompt
from tonewright.qc.similarity import folded
from tonewright.recipes.partition import SHARED, Item, extend
from tonewright.schemas.settings import Voice
from tonewright.tts.base import SpeechEngine


def _pairs(file: SpecFile, axis: str) -> list[tuple[str, str]]:
    """Each split that holds `axis` out, with each other split."""
    splits = file.spec.splits
    return [(split, other) for split, other in permutations(splits, 2) if axis in splits[split].held_out]


def check_generators(file: SpecFile, axis: str, used: Mapping[str, Sequence[Backend]]) -> None:
    section = "llms" if axis == "llm" else "tts"
    for split, other in _pairs(file, axis):
        for ours in used[split]:
            for theirs in used[other]:
                model = ours.identity.model
                # `family` overrides what a name implies, but cannot make two models of one known model.
                same_model = model.lower() == theirs.identity.model.lower() and (family_of(model) or not ours.family)
                if same_model or (ours.family and ours.family == theirs.family):
                    family = (same_model and family_of(model)) or ours.family or model
                    raise file.error(
                        ("splits", split, "held_out"),
                        f"{split} holds out {axis}, but its '{ours.name}' and {other}'s '{theirs.name}' are both of "
                        f"the family '{family}'. Give each split its own `{section}`, from different families.",
                    )
        for backend in [*used[split], *used[other]]:
            if backend.family is None:
                raise file.error(
                    (section, backend.name),
                    f"{split} holds out {axis}, but the family of '{backend.identity.model}' cannot be told "
                    "from its name. Add `family:`.",
                )


def check_prompts(file: SpecFile, used: dict[str, dict[str, Prompt]]) -> None:
    for split, other in _pairs(file, "prompt"):
        for ours in used[split].values():
            if any(ours.name == theirs.name or ours.sha256 == theirs.sha256 for theirs in used[other].values()):
                raise file.error(
                    ("splits", split, "held_out"),
                    f"{split} holds out prompt, but shares the family '{ours.name}' with {other}. "
                    "Name an independently worded one under the split's `prompts`; a new version is not enough.",
                )


class Deal:
    """The stored partition of voices and topics, extended to this spec's."""

    def __init__(
        self,
        file: SpecFile,
        stored: dict[str, dict[str, str]],
        engines: dict[str, list[SpeechEngine]],
        topics: list[str],
    ) -> None:
        self._file, self._topics = file, topics
        offers: dict[str, list[tuple[str, str, Voice]]] = {}
        people: dict[tuple[str, str], str] = {}
        for split, used in engines.items():
            for engine in used:
                for voice in engine.voices:
                    offers.setdefault(voice.person, []).append((self._side(split, "voice"), engine.name, voice))
                    same_voice = (engine.family or engine.identity.model, voice.name.lower())
                    if people.setdefault(same_voice, voice.person) != voice.person:
                        message = f"'{voice.name}' has another `speaker` on another {same_voice[0]} engine; give it one"
                        raise file.error(("tts", engine.name, "voices"), message)
        voices = []
        for person, offer in offers.items():
            sides, names, (voice, *_) = zip(*offer, strict=True)
            kinds = (frozenset(names), (voice.gender, frozenset(names)), (voice.gender, voice.age, frozenset(names)))
            voices.append(Item(person, frozenset(sides), kinds))
        topic_sides = frozenset(self._side(split, "topic") for split in engines)
        items = {"voice": voices, "topic": [Item(folded(topic), topic_sides) for topic in topics]}
        self.partition = {
            axis: extend(self._inherited(stored.get(axis, {}), axis), items[axis], file.spec.seed)
            for axis in items
            if axis in stored or _pairs(file, axis)
        }

    def voices(self, split: str, engine: SpeechEngine) -> list[Voice]:
        ours = self._owned(split, "voice", [voice.person for voice in engine.voices], f" of '{engine.name}'")
        return [voice for voice in engine.voices if voice.person in ours]

    def topics(self, split: str) -> list[str]:
        ours = self._owned(split, "topic", [folded(topic) for topic in self._topics])
        return [topic for topic in self._topics if folded(topic) in ours]

    def _side(self, split: str, axis: str) -> str:
        return split if axis in self._file.spec.splits[split].held_out else SHARED

    def _inherited(self, stored: dict[str, str], axis: str) -> dict[str, str]:
        """A held-out split that was renamed takes its side along."""
        gone = set(stored.values()) - {SHARED, *self._file.spec.splits}
        new = {split for split, _ in _pairs(self._file, axis)} - set(stored.values())
        renamed = dict(zip(sorted(gone), sorted(new), strict=False))
        return {name: renamed.get(side, side) for name, side in stored.items()}

    def _owned(self, split: str, axis: str, names: list[str], source: str = "") -> set[str]:
        sides = self.partition.get(axis, {})
        if ours := {name for name in names if sides.get(name) in (split, self._side(split, axis))}:
            return ours
        if not _pairs(self._file, axis):
            return set(names)
        raise self._file.error(
            ("splits", split, "held_out"),
            f"every {axis}{source} belongs to the other side of a held-out split, and none ever changes sides. "
            f"Add more {axis}s.",
        )
