"""A spec made concrete: back ends, prompts and pools for every split. No model is loaded here."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tonewright import recipes
from tonewright.backends.base import Backend
from tonewright.errors import BadInput
from tonewright.files.text import read_text
from tonewright.llm.base import LanguageModel
from tonewright.pipeline import feasibility, held_out, registry
from tonewright.pipeline.spec_file import SpecFile
from tonewright.prompts.library import Library
from tonewright.prompts.template import Prompt
from tonewright.qc.base import Listener, Transcriber
from tonewright.qc.similarity import folded
from tonewright.recipes.base import Recipe
from tonewright.recipes.planner import Pools
from tonewright.schemas.base import digest, suggest
from tonewright.schemas.slot import Slot
from tonewright.tts.base import SpeechEngine


class Blueprint:
    """Raises BadInput, naming the key and line, for whatever the spec cannot deliver."""

    def __init__(self, file: SpecFile, stored_partition: dict[str, dict[str, str]] | None = None) -> None:
        self.file, self.spec = file, file.spec
        spec = self.spec
        self.recipe: Recipe = registry.class_for("recipe", spec.recipe.kind)(spec.recipe)
        self.llms: dict[str, LanguageModel] = {n: registry.create("llm", s, n) for n, s in spec.llms.items()}
        self.tts: dict[str, SpeechEngine] = {n: registry.create("tts", s, n) for n, s in spec.tts.items()}
        self.asr: Transcriber = registry.create("asr", spec.qc.asr)
        self.listener: Listener | None = registry.create("emotion", spec.qc.emotion)
        self.topics = self._read_topics()

        writers = {split: [self.llms[name] for name in self._chosen(split, "llms")] for split in spec.splits}
        speakers = {split: [self.tts[name] for name in self._chosen(split, "tts")] for split in spec.splits}
        self.prompts = self._choose_prompts()
        held_out.check_generators(file, "llm", writers)
        held_out.check_generators(file, "tts", speakers)
        held_out.check_prompts(file, self.prompts)
        deal = held_out.Deal(file, stored_partition or {}, speakers, self.topics)
        self.partition = deal.partition

        labels = {axis: values for axis, values in spec.labels.model_dump().items() if values}
        self.pools = {
            split: Pools(
                seed=spec.seed,
                split=split,
                labels=labels,
                languages=spec.languages,
                topics=deal.topics(split),
                llms=[llm.name for llm in writers[split]],
                voices={engine.name: deal.voices(split, engine) for engine in speakers[split]},
            )
            for split in spec.splits
        }
        for split, pools in self.pools.items():
            feasibility.check_split(file, self.recipe, pools, speakers[split], self.prompts[split])

    def slots(self, split: str) -> Iterator[Slot]:
        return map(self.pools[split].slot, range(self.spec.splits[split].size))

    def backends(self) -> list[Backend]:
        """Those that some split uses."""
        writers = [llm for name, llm in self.llms.items() if any(name in p.llms for p in self.pools.values())]
        speakers = [tts for name, tts in self.tts.items() if any(name in p.voices for p in self.pools.values())]
        return [*writers, *speakers, self.asr, *([self.listener] if self.listener else [])]

    def all_prompts(self) -> list[Prompt]:
        return [prompt for chosen in self.prompts.values() for prompt in chosen.values()]

    def script_fingerprint(self, slot: Slot) -> str:
        prompts = [(prompt.id, prompt.sha256) for prompt in self.prompts[slot.split].values()]
        planned = (slot.split, slot.index, slot.seed, slot.language, slot.labels, slot.topic)
        recipe = self.spec.recipe.model_dump(mode="json", exclude_defaults=True)
        return digest(planned, recipe, prompts, _as_recorded(self.llms[slot.llm]))

    def speech_fingerprint(self, slot: Slot) -> str:
        voices = [voice.model_dump(exclude_none=True) for voice in (slot.user_voice, slot.assistant_voice)]
        backends = [_as_recorded(backend) for backend in (self.tts[slot.tts], self.asr, self.listener) if backend]
        return digest(voices, backends, self.spec.splits[slot.split].drop_labels)

    def resolved_spec(self) -> dict[str, Any]:
        """The spec with nothing left to a default or to another file, apart from the dataset's prompts/."""
        resolved = self.spec.model_dump(mode="json")
        resolved.update(topics=self.topics, prompts={"folder": "prompts"})
        for name, split in resolved["splits"].items():
            pools = self.pools[name]
            prompts = {role: prompt.id for role, prompt in self.prompts[name].items()}
            split.update(llms=pools.llms, tts=list(pools.voices), prompts=prompts)
        return resolved

    def _chosen(self, split: str, key: str) -> list[str]:
        defined = list(getattr(self.spec, key))
        names: list[str] = getattr(self.spec.splits[split], key) or defined
        for name in names:
            if name not in defined:
                raise self.file.error(("splits", split, key), f"'{name}' is not in `{key}`; {suggest(name, defined)}")
        return names

    def _read_topics(self) -> list[str]:
        given = self.spec.topics or Path(recipes.__file__).with_name("topics.txt")
        try:
            lines = given if isinstance(given, list) else read_text(given, max_mb=16).splitlines()
        except BadInput as error:
            raise self.file.error(["topics"], f"{error} Give a file, or a list in brackets.") from None
        topics: dict[str, str] = {}
        for line in filter(folded, lines):
            topics.setdefault(folded(line), " ".join(line.split()))
        if not topics:
            raise self.file.error(["topics"], "there is no topic here; write one a line")
        return list(topics.values())

    def _choose_prompts(self) -> dict[str, dict[str, Prompt]]:
        try:
            library = Library(self.spec.prompts.folder)
        except BadInput as error:
            raise self.file.error(("prompts", "folder"), str(error)) from None
        chosen: dict[str, dict[str, Prompt]] = {name: {} for name in self.spec.splits}
        for name, split in self.spec.splits.items():
            apart = "prompt" in split.held_out
            for role, default in self.recipe.prompt_families[-1 if apart else 0].items():
                own, general = getattr(split.prompts, role), None if apart else getattr(self.spec.prompts, role)
                try:
                    chosen[name][role] = library.get(own or general or default)
                except BadInput as error:
                    keys = ("splits", name, "prompts", role) if own else ("prompts", role)
                    raise self.file.error(keys, str(error)) from None
        return chosen


def _as_recorded(backend: Backend) -> list[Any]:
    """A row also records these, so changing one rewrites the row, from the journal."""
    return [backend.fingerprint, backend.name, backend.family, backend.licence]
