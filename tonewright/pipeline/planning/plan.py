"""A spec made concrete: back ends, prompts and samplers for every split. No model is loaded here."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from tonewright.backends.base import Backend
from tonewright.backends.gateway import ModelGateway
from tonewright.config import registry
from tonewright.config.loader import SpecFile
from tonewright.cues.bank import Sound, read_sounds
from tonewright.llm.base import LanguageModel
from tonewright.pipeline.planning import held_out, requirements
from tonewright.pipeline.planning.feasibility import Feasibility
from tonewright.pipeline.planning.partition import SplitPartitioner
from tonewright.pipeline.planning.prompts import PromptChoices
from tonewright.pipeline.planning.slots import SlotSampler
from tonewright.prompts.template import Prompt
from tonewright.qc.base import Listener, Transcriber
from tonewright.qc.checker import ClipChecker
from tonewright.recipes.base import Recipe
from tonewright.recipes.common.topics import read_topics
from tonewright.schemas.base import suggest
from tonewright.schemas.dialogue import Dialogue
from tonewright.schemas.slot import Slot
from tonewright.sources.rows import SourceRow, read_rows
from tonewright.tts.base import SpeechEngine


class BuildPlan:
    """Raises BadInput, naming the key and line, for whatever the spec cannot deliver.

    With `only_split`, the other splits are to be copied, so their sources and sounds are not read, and
    `copied` says what the imported ones among them needed.
    """

    def __init__(
        self,
        file: SpecFile,
        stored_partition: dict[str, dict[str, str]] | None = None,
        only_split: str | None = None,
        copied: dict[str, requirements.SplitRequirements] | None = None,
    ) -> None:
        self.file, self.spec = file, file.spec
        spec = self.spec
        labels = {axis: values for axis, values in spec.labels.model_dump().items() if values}
        with file.errors_at("recipe"):
            self.recipe: Recipe = registry.class_for("recipe", spec.recipe.kind)(spec.recipe, labels)
        self.llms: dict[str, LanguageModel] = {n: registry.create("llm", s, n) for n, s in spec.llms.items()}
        self.tts: dict[str, SpeechEngine] = {n: registry.create("tts", s, n) for n, s in spec.tts.items()}
        self.asr: Transcriber = registry.create("asr", spec.qc.asr)
        self.listener: Listener | None = registry.create("emotion", spec.qc.emotion)
        self.witness: Listener | None = registry.create("emotion", spec.qc.witness, "witness")
        self.judge: LanguageModel | None = None
        if spec.qc.judge and self.recipe.is_graded:
            self.judge = registry.create("llm", spec.qc.judge, "judge")
        self.prompts = PromptChoices(file, self.recipe)
        with file.errors_at("topics"):
            self.topics = read_topics(spec.topics)

        made = [split for split in spec.splits if only_split in (None, split)]
        self.sources = {split: self._read_source(split) for split in made if spec.splits[split].source}
        self.sizes = {split: self._size(split) for split in spec.splits}
        generated = requirements.of_recipe(self.recipe, spec.languages)
        self.needs = {
            name: requirements.of_source(self.recipe, self.sources.get(name, [])) if split.source else generated
            for name, split in spec.splits.items()
        } | (copied or {})
        self.languages = sorted({*spec.languages}.union(*(need.written | need.spoken for need in self.needs.values())))
        self._check_witness()
        self._deal_out(stored_partition or {}, made)

    def slot(self, split: str, index: int) -> Slot:
        if split not in self.sources:
            return self.samplers[split].slot(index)
        row = self.sources[split][index]
        slot = self.samplers[split].slot_for_given(index, row.language, row.labels)
        return replace(slot, topic=row.topic, given=row.script, group=row.group)

    def slots(self, split: str) -> Iterator[Slot]:
        return (self.slot(split, index) for index in range(self.sizes[split] // self.group_size(split)))

    def slot_of(self, row: Dialogue) -> Slot:
        """As planned. If the row's source was not read, as far as the row itself tells."""
        if self.spec.splits[row.split].source and row.split not in self.sources:
            labels = {"emotion": row.query.emotion} if row.query.emotion else {}
            return replace(self.samplers[row.split].slot_for_given(row.slot, row.language, labels), given=row)
        return self.slot(row.split, row.slot // self.group_size(row.split))

    def slot_as_published(self, rows: Sequence[Dialogue]) -> Slot:
        return self.samplers[rows[0].split].as_published(self.slot_of(rows[0]), rows)

    def group_size(self, split: str) -> int:
        return 1 if self.spec.splits[split].source else self.recipe.group_size

    def generators(self, split: str) -> tuple[list[LanguageModel], list[SpeechEngine]]:
        """Those that the split really calls."""
        llms = [self.llms[name] for name in self._chosen(split, "llms")]
        engines = [self.tts[name] for name in self._chosen(split, "tts")]
        return llms if self.needs[split].written else [], engines if self.needs[split].spoken else []

    def checkers(self) -> list[Backend]:
        return [backend for backend in (self.asr, self.listener, self.witness, self.judge) if backend]

    def backends(self) -> list[Backend]:
        """Those that some split uses."""
        used = {backend for split in self.spec.splits for kind in self.generators(split) for backend in kind}
        return [
            *(backend for backend in (*self.llms.values(), *self.tts.values()) if backend in used),
            *self.checkers(),
        ]

    def check_ready(self, backends: Iterable[Backend]) -> None:
        """On a cluster the keys and the models are the workers', which check their own."""
        for backend in backends if self.spec.engine.kind == "local" else []:
            backend.check_ready()

    def checker(self, gateway: ModelGateway) -> ClipChecker:
        return ClipChecker(gateway, self.asr, self.listener, self.spec.qc, self.witness)

    def all_prompts(self) -> list[Prompt]:
        return self.prompts.all(self.languages)

    def resolved_spec(self) -> dict[str, Any]:
        """The spec with nothing left to a default, and no topics or prompts outside the dataset."""
        resolved = self.spec.model_dump(mode="json")
        judge = {"judge": self.prompts.judge.id} if self.prompts.judge else {}
        resolved.update(topics=self.topics, prompts={"folder": "prompts"} | judge)
        for name, split in resolved["splits"].items():
            samplers = self.samplers[name]
            prompts = {role: prompt.id for role, prompt in self.prompts.by_split[name].items()}
            split.update(size=self.sizes[name], llms=samplers.llms, tts=list(samplers.voices), prompts=prompts)
        return resolved

    def _check_witness(self) -> None:
        if self.witness and self.listener and self.witness.fingerprint == self.listener.fingerprint:
            raise self.file.error(("qc", "witness"), "this is the gate's own listener, which would agree with itself")

    def _deal_out(self, stored: dict[str, dict[str, str]], made: list[str]) -> None:
        file, used = self.file, {split: self.generators(split) for split in self.spec.splits}
        engines = {split: speakers for split, (_, speakers) in used.items()}
        held_out.check_generators(file, "llm", {split: writers for split, (writers, _) in used.items()})
        held_out.check_generators(file, "tts", engines)
        held_out.check_prompts(file, {s: chosen if used[s][0] else {} for s, chosen in self.prompts.by_split.items()})

        held_out.check_sources(file, self.sources)

        wanted = {s: {label for axis in ("event", "scene") for label in self.needs[s].cues.get(axis, ())} for s in made}
        with file.errors_at("cues", "sounds"):
            banks = read_sounds(self.spec.cues) if any(wanted.values()) else []
        sounds = [sound for sound in banks if any(sound.label in labels for labels in wanted.values())]
        deal = SplitPartitioner(file, stored, engines, self.languages, self.topics, sounds, self.sources)
        self.partition = deal.partition
        self.sounds: dict[str, list[Sound]] = {split: deal.sounds(split, wanted[split]) for split in made}
        self.samplers = {split: self._sampler(split, deal, engines[split]) for split in self.spec.splits}
        for split in made:
            feasibility = Feasibility(file, self.recipe, self.samplers[split], self.needs[split])
            feasibility.check_recipe()
            for engine in engines[split]:
                feasibility.check_engine(engine, self.sounds[split])
            feasibility.check_prompts(self.prompts, self.slot(split, 0))

    def _sampler(self, name: str, deal: SplitPartitioner, engines: list[SpeechEngine]) -> SlotSampler:
        split, need = self.spec.splits[name], self.needs[name]
        emotional = "emotion" not in split.drop_labels
        return SlotSampler(
            seed=self.spec.seed,
            split=name,
            labels=self.recipe.axes(),
            languages=self.spec.languages,
            topics=[] if split.source else deal.topics(name),
            llms=self._chosen(name, "llms"),
            voices={tts: deal.voices(name, self.tts[tts]) if engines else [] for tts in self._chosen(name, "tts")},
            settled=self.recipe.settled,
            speakers=self.recipe.speakers,
            user_emotions=frozenset(need.user_emotions if emotional else ()),
            reply_emotions=frozenset(need.reply_emotions if emotional else ()),
        )

    def _read_source(self, name: str) -> list[SourceRow]:
        split = self.spec.splits[name]
        assert split.source is not None
        with self.file.errors_at("splits", name, "source"):
            rows = read_rows(split.source, split.size, self.spec.languages[0])
        if split.size and len(rows) < split.size:
            message = f"{split.source.path} has only {len(rows)} rows. Lower `size`, or leave it out to take them all."
            raise self.file.error(("splits", name, "size"), message)
        return rows

    def _size(self, split: str) -> int:
        """In rows, rounded up to whole groups. For a source, the rows taken from it."""
        size = self.spec.splits[split].size or len(self.sources.get(split, []))
        return size + -size % self.group_size(split)

    def _chosen(self, split: str, key: str) -> list[str]:
        defined = list(getattr(self.spec, key))
        names: list[str] = getattr(self.spec.splits[split], key) or defined
        for name in names:
            if name not in defined:
                raise self.file.error(("splits", split, key), f"'{name}' is not in `{key}`; {suggest(name, defined)}")
        return names
