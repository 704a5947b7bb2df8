"""Keep the promise of `held_out`, or refuse the spec before anything is made."""

from collections.abc import Mapping, Sequence
from itertools import permutations

from tonewright.backends.base import Backend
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
                same_model = ours.identity.model.lower() == theirs.identity.model.lower()
                families = {ours.family, ours.named_family} & {theirs.family, theirs.named_family} - {None}
                if families or ours is theirs or (same_model and not (ours.family and theirs.family)):
                    family = min(map(str, families), default=ours.identity.model)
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
        for split, used in engines.items():
            for engine in used:
                for voice in engine.voices:
                    offers.setdefault(voice.person, []).append((self._side(split, "voice"), engine.name, voice))
        voices = []
        for person, offer in offers.items():
            sides, names, (voice, *_) = zip(*offer, strict=True)
            voices.append(Item(person, frozenset(sides), (voice.gender, voice.age, frozenset(names))))
        topic_sides = frozenset(self._side(split, "topic") for split in engines)
        items = {"voice": voices, "topic": [Item(folded(topic), topic_sides) for topic in topics]}
        self.partition = {
            axis: extend(stored.get(axis, {}), items[axis], file.spec.seed)
            for axis in items
            if axis in stored or _pairs(file, axis)
        }

    def voices(self, split: str, engine: SpeechEngine) -> list[Voice]:
        ours = [voice for voice in engine.voices if self._owns(split, "voice", voice.person)]
        if not ours:
            raise self._none_left(split, f"every voice of '{engine.name}'", "voices")
        return ours

    def topics(self, split: str) -> list[str]:
        ours = [topic for topic in self._topics if self._owns(split, "topic", folded(topic))]
        if not ours:
            raise self._none_left(split, "every topic", "topics")
        return ours

    def _side(self, split: str, axis: str) -> str:
        return split if axis in self._file.spec.splits[split].held_out else SHARED

    def _owns(self, split: str, axis: str, name: str) -> bool:
        return axis not in self.partition or self.partition[axis][name] == self._side(split, axis)

    def _none_left(self, split: str, what: str, key: str) -> Exception:
        return self._file.error(
            ("splits", split, "held_out"),
            f"{what} belongs to the other side of a held-out split, and none ever changes sides. Add more {key}.",
        )
