"""Turn a resplit's arguments into a plan, or refuse them before anything is made."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tonewright.backends.secrets import without_secrets
from tonewright.config import registry
from tonewright.config.loader import load_spec, validate_spec
from tonewright.errors import BadInput
from tonewright.pipeline.planning import requirements
from tonewright.pipeline.planning.plan import BuildPlan, make_plan
from tonewright.pipeline.planning.separation.published_usage import PublishedUsage, check_published
from tonewright.schemas.base import digest, suggest
from tonewright.schemas.manifest import Manifest, Resplit
from tonewright.store.dataset import MANIFEST, check_destination, read_manifest, require_manifest
from tonewright.store.shards import is_intact, read_rows

_NEEDS_NO_SETTINGS = {"llms": ("embedded",), "tts": ("kokoro", "piper")}
_JUDGING = {"judge", "on_contradiction"}  # scripts that are kept are not judged again


@dataclass(frozen=True)
class ResplitPlan:
    """A resplit's source dataset, and the plan that makes one of its splits again."""

    source: Path
    manifest: Manifest
    plan: BuildPlan
    origin: Resplit
    keeps_scripts: bool


def plan_resplit(
    source: Path,
    out: Path,
    split: str,
    llm: str | None,
    tts: str | None,
    spec: str | Path | Mapping[str, Any] | None,
    drop_labels: list[str],
) -> ResplitPlan:
    manifest = require_manifest(source)
    data = copy.deepcopy(manifest.spec)
    if split not in data["splits"]:
        raise BadInput(f"{source} has no split '{split}'; {suggest(split, data['splits'])}")
    if llm is None and tts is None:
        raise BadInput("Name what to regenerate the split with: --llm, --tts or both.")
    if unknown := set(drop_labels) - {"emotion"}:
        raise BadInput(f"Only emotion can be dropped, not '{min(unknown)}'.")
    origin = Resplit(split=split, source_shards_sha256=digest([shard.sha256 for shard in manifest.shards]))
    _check_destination(source, out, origin)

    given = {}
    if spec:
        extra = load_spec(spec, needs_splits=False).spec
        given = extra.model_dump(mode="json", include=extra.model_fields_set)
        data["qc"] |= {key: given["qc"][key] for key in extra.qc.model_fields_set - (set() if llm else _JUDGING)}
        data |= {key: given[key] for key in ("limits", "cues", "engine", "assistant") if key in given}
    target = data["splits"][split]
    for section, name in (("llms", llm), ("tts", tts)):
        _define(data, split, section, name, given.get(section, {}))
    # A new engine carries every label that it can, so only this call's drops apply to it.
    target["drop_labels"] = sorted({*drop_labels, *(target["drop_labels"] if tts is None else [])})

    copied = {name: _required_by_import(source, manifest, name) for name in data["splits"] if name != split}
    usage = PublishedUsage.read(source, manifest, [split])

    def replan() -> BuildPlan:
        file = validate_spec(data, source / MANIFEST)
        plan = make_plan(
            file, manifest.partition, copied, usage, first_slots=manifest.slot_ranges(), assistants=manifest.assistants
        )
        check_published(plan, usage)
        return plan

    plan = replan()
    # Whatever the new generators keep apart becomes a promise, which the audit then checks.
    for axis, name in (("llm", llm), ("tts", tts)):
        if name and axis not in target["held_out"] and len(data["splits"]) > 1:
            target["held_out"].append(axis)
            try:
                plan = replan()
            except BadInput:
                target["held_out"].pop()
    return ResplitPlan(source, manifest, plan, origin, keeps_scripts=llm is None)


def _define(data: dict[str, Any], split: str, section: str, name: str | None, given: dict[str, Any]) -> None:
    """Give the split its generator. The given spec may also bring a new address for one that it keeps."""
    known, target = data[section], data["splits"][split]
    role = section.removesuffix("s") if section == "llms" else section
    if name and name not in known | given:
        if name not in _NEEDS_NO_SETTINGS[section]:
            choices = [*known, *given, *_NEEDS_NO_SETTINGS[section]]
            raise BadInput(
                f"No spec defines the {role.upper()} '{name}' (give one with --spec); {suggest(name, choices)}"
            )
        known[name] = {"kind": name}
    if name:
        target[section] = [name]
    for chosen in given.keys() & set(target[section]):
        relied_on = not name or any(
            chosen in other[section] for other in data["splits"].values() if other is not target
        )
        if relied_on and _fingerprint(role, known[chosen]) != _fingerprint(role, given[chosen]):
            raise BadInput(
                f"The dataset already has another {role.upper()} named '{chosen}'. Give the new one a name of its own."
            )
        known[chosen] = given[chosen]


def _fingerprint(role: str, settings: dict[str, Any]) -> Any:
    settings = without_secrets(settings)  # as the manifest holds them
    backend = registry.create(role, registry.settings_for(role, settings["kind"]).model_validate(settings))
    return backend.fingerprint, backend.family


def _required_by_import(source: Path, manifest: Manifest, split: str) -> requirements.SplitRequirements | None:
    """From its rows, as its source may be gone. A damaged shard is reported when it is copied."""
    if not manifest.spec["splits"][split].get("source"):
        return None
    shards = [shard for shard in manifest.files if shard.split == split and is_intact(source, shard)]
    return requirements.of_published(row for shard in shards for row in read_rows(source, shard))


def _check_destination(source: Path, out: Path, origin: Resplit) -> None:
    if out.resolve().is_relative_to(source.resolve()):
        raise BadInput(f"{out} is the dataset itself, or inside it. A resplit needs a new folder.")
    check_destination(out)
    if (current := read_manifest(out)) and current.resplit != origin:
        raise BadInput(f"{out} already holds another dataset. A resplit needs a new folder.")
