"""Turn a spec into the plan of a build, or refuse it before anything is spent. No model is loaded here."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from tonewright.backends.base import Backend
from tonewright.backends.secrets import without_secrets
from tonewright.config import registry
from tonewright.config.loader import SpecFile
from tonewright.cues.bank import Sound, read_sounds
from tonewright.pipeline.planning import held_out, requirements
from tonewright.pipeline.planning.assistant import named_voices, with_assistant
from tonewright.pipeline.planning.backends import Backends
from tonewright.pipeline.planning.copied_rows import all_templates, copied_rows
from tonewright.pipeline.planning.cost_limit import check_cost_limit
from tonewright.pipeline.planning.feasibility import check_feasible
from tonewright.pipeline.planning.partition import Partition, SplitPartitioner
from tonewright.pipeline.planning.pins import PromptPins
from tonewright.pipeline.planning.prompts import choose_prompts
from tonewright.pipeline.planning.published import PublishedUsage, check_kept_rows, check_published
from tonewright.pipeline.planning.requirements import SplitRequirements
from tonewright.pipeline.planning.served_models import ServedModelCheck
from tonewright.pipeline.planning.slots import SlotSampler
from tonewright.pipeline.planning.split import SplitPlan
from tonewright.prompts.library import Library
from tonewright.prompts.template import Prompt
from tonewright.recipes.common.personas import read_personas
from tonewright.recipes.common.topics import read_topics
from tonewright.schemas.base import suggest
from tonewright.schemas.personas import Persona
from tonewright.schemas.settings import Voice
from tonewright.schemas.spec import Spec
from tonewright.sources.rows import SourceRow, read_rows


@dataclass(frozen=True)
class BuildPlan:
    """A spec made concrete: its back ends, and a `SplitPlan` for each split. `make_plan` makes one."""

    file: SpecFile
    backends: Backends
    in_use: list[Backend]  # the back ends that some split calls
    splits: dict[str, SplitPlan]
    judge_prompt: Prompt | None
    topics: list[str]
    personas: list[Persona]  # none for the built-in ones
    languages: list[str]
    partition: Partition
    copied: Mapping[str, SplitRequirements]  # the splits that a resplit leaves as they are
    usage: PublishedUsage  # of the published rows that stay
    served_models: ServedModelCheck
    pins: PromptPins
    named_assistants: dict[str, Voice]  # by TTS, where `assistant.voice` names one

    @property
    def spec(self) -> Spec:
        return self.file.spec

    def check_ready(self, backends: Iterable[Backend]) -> None:
        """Raise BadInput for an unset key or the like. On a cluster, the workers check their own."""
        for backend in backends if self.spec.engine.kind == "local" else []:
            backend.check_ready()

    def judge_prompt_for(self, split: str, language: str) -> Prompt | None:
        """The judge's prompt. One that only grades gives way to the built-in review where there are no grades."""
        prompt, library = self.judge_prompt, self.splits[split].prompts.library
        if prompt is None or (self.splits[split].recipe.is_graded and not prompt.reviews_targets):
            return prompt
        return library.in_language(prompt if prompt.reviews_targets else library.get("judge@2"), language)

    def prompts(self) -> list[Prompt]:
        """Every prompt in every language, and the form of each that a spec names."""
        found = [*filter(None, [self.judge_prompt])]
        for split in self.splits.values():
            found += split.prompts.by_role.values()
            for language in split.requirements.written:
                found += split.prompts.in_language(language).values()
                found += filter(None, [self.judge_prompt_for(split.name, language)])
        return sorted(found, key=lambda prompt: prompt.id)

    def resolved_spec(self) -> dict[str, Any]:
        """The spec for the manifest: nothing is left to a default, and no topic or prompt is outside the dataset."""
        resolved: dict[str, Any] = without_secrets(self.spec.model_dump(mode="json"))
        judge = {"judge": self.judge_prompt.id} if self.judge_prompt else {}
        resolved.update(topics=self.topics, prompts={"folder": "prompts"} | judge)
        resolved.update(personas=[persona.model_dump(exclude_none=True) for persona in self.personas] or None)
        resolved["assistant"]["voice"] = {
            tts: voice.name for tts, voice in sorted(self.named_assistants.items())
        } or None
        for name, split in self.splits.items():
            prompts = {role: prompt.id for role, prompt in split.prompts.by_role.items()}
            generators = {"llms": split.sampler.llms, "tts": list(split.sampler.voices)}
            resolved["splits"][name].update(size=split.size, prompts=prompts, **generators)
        return resolved


def make_plan(
    file: SpecFile,
    partition: Partition | None = None,
    copied: Mapping[str, SplitRequirements | None] | None = None,
    usage: PublishedUsage | None = None,
    pins: PromptPins | None = None,
) -> BuildPlan:
    """Raises BadInput, naming the key and line, for whatever the spec cannot deliver.

    `partition` is the dataset's stored one. The `copied` splits are not made, so their sources and sounds are not
    read; each imported one comes with what it required. `usage` is of the published rows that stay.
    """
    spec, copied, usage = file.spec, copied or {}, usage or PublishedUsage()
    pins = pins or PromptPins()
    made = [name for name in spec.splits if name not in copied]
    labels = {axis: values for axis, values in spec.labels.model_dump().items() if values}
    with file.errors_at("recipe"):
        recipe = registry.class_for("recipe", spec.recipe.kind)(spec.recipe, labels)
    backends = Backends(file)
    with file.errors_at("prompts", "folder"):
        library = Library(spec.prompts.folder, pins.folder)
    prompts = {name: choose_prompts(file, library, pins, name, recipe) for name in spec.splits}
    with file.errors_at("prompts", "judge"):
        judge_prompt = library.get(pins.resolve(spec.prompts.judge or "judge")) if backends.judge else None
    with file.errors_at("topics"):
        topics = read_topics(spec.topics)
    with file.errors_at("personas"):
        personas = read_personas(spec.personas)

    sources = {name: _read_source(file, name) for name in made if spec.splits[name].source}
    generated = requirements.of_recipe(recipe, spec.languages)
    required = {
        name: copied.get(name) or (requirements.of_source(recipe, sources[name]) if split.source else generated)
        for name, split in spec.splits.items()
    }
    languages = sorted({*spec.languages}.union(*(need.written | need.spoken for need in required.values())))
    llm_names, tts_names = ({name: _chosen(file, name, key) for name in spec.splits} for key in ("llms", "tts"))
    llms = {name: [backends.llms[n] for n in llm_names[name] if required[name].written] for name in spec.splits}
    engines = {name: [backends.tts[n] for n in tts_names[name] if required[name].spoken] for name in spec.splits}

    held_out.check_names(file, usage.promises(spec))
    held_out.check_generators(file, "llm", llms)
    held_out.check_judge(file, backends.judge, llms)
    held_out.check_generators(file, "tts", engines)
    held_out.check_prompts(file, {name: prompts[name].by_role if llms[name] else {} for name in spec.splits})
    held_out.check_sources(file, sources)
    for row in copied_rows(sources):
        usage.add(row)
    check_kept_rows(file, usage)

    sounds = _read_sounds(file, {label for name in made for label in required[name].sounds})
    named = named_voices(file, backends.tts, {engine.name for used in engines.values() for engine in used})
    partitioner = SplitPartitioner(
        file, partition or {}, engines, languages, topics, sounds, sources, usage, named.values()
    )
    splits = {}
    for name, split in spec.splits.items():
        need, is_emotional = required[name], "emotion" not in split.drop_labels
        own_sounds = partitioner.sounds(name, need.sounds) if name in made else []
        sampler = SlotSampler(
            seed=spec.seed,
            split=name,
            labels=recipe.axes(),
            languages=spec.languages,
            topics=[] if split.source else partitioner.topics(name),
            llms=llm_names[name],
            voices={n: partitioner.voices(name, backends.tts[n]) if engines[name] else [] for n in tts_names[name]},
            settled=recipe.settled,
            speakers=recipe.speakers,
            user_emotions=frozenset(need.user_emotions if is_emotional else ()),
            reply_emotions=frozenset(need.reply_emotions if is_emotional else ()),
        )
        rows = sources.get(name, [])
        briefed = recipe.briefed(prompts[name].briefing(need.written, personas, spec.assistant.persona))
        # The prompts that take no brief give the assistant no character, and their stored rows rotate its voice.
        has_character = any(prompt.takes_brief for prompt in prompts[name].by_role.values())
        sampler = with_assistant(sampler, need, named, by_default=has_character)
        splits[name] = SplitPlan(
            name, split, briefed, need, sampler, prompts[name], llms[name], engines[name], own_sounds, rows
        )
    for name in made:
        check_feasible(file, splits[name])

    in_use = backends.in_use(backend for split in splits.values() for backend in (*split.llms, *split.engines))
    check_cost_limit(file, in_use)
    kept = {name: required[name] for name in copied}
    served = ServedModelCheck(spec, splits, backends.judge, usage)
    plan = BuildPlan(
        file,
        backends,
        in_use,
        splits,
        judge_prompt,
        topics,
        personas,
        languages,
        partitioner.partition,
        kept,
        usage,
        served,
        pins,
        named,
    )
    if any(rows[0].cells.stored for rows in sources.values()):
        all_templates(plan)
        check_published(plan, usage)
    return plan


def _read_source(file: SpecFile, name: str) -> list[SourceRow]:
    split = file.spec.splits[name]
    assert split.source is not None
    with file.errors_at("splits", name, "source"):
        rows = read_rows(split.source, split.size, file.spec.languages[0])
    if split.size and len(rows) < split.size:
        message = f"{split.source.path} has only {len(rows)} rows. Lower `size`, or leave it out to take them all."
        raise file.error(("splits", name, "size"), message)
    return rows


def _read_sounds(file: SpecFile, labels: set[str]) -> list[Sound]:
    with file.errors_at("cues", "sounds"):
        return [sound for sound in read_sounds(file.spec.cues) if sound.label in labels] if labels else []


def _chosen(file: SpecFile, split: str, key: str) -> list[str]:
    """The names under the split's `llms` or `tts`; by default, all that the spec defines."""
    defined = list(getattr(file.spec, key))
    names: list[str] = getattr(file.spec.splits[split], key) or defined
    for name in names:
        if name not in defined:
            raise file.error(("splits", split, key), f"'{name}' is not in `{key}`; {suggest(name, defined)}")
    return names
