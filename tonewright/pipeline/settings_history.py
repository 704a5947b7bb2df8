"""Which settings each published row was made under, and how those differ from the spec's."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from tonewright.schemas.base import digest
from tonewright.schemas.manifest import Cohort, Manifest
from tonewright.schemas.recipes import entry_names

# Keys that change how or how much is made, but never what a given row is.
_OPERATIONAL = {
    "license",
    *("name", "limits", "engine", "storage", "size", "held_out", "held_out_from", "folder", "path", "audio_root"),
    *("base_url", "api_key_env", "concurrency", "requests_per_minute", "timeout", "retries", "price"),
    *("threads", "device", "batch_size", "context", "takes", "rewordings", "attempts", "max_similarity"),
}
_LONGEST_VALUE = 200  # characters of JSON; a longer one is stored as its hash
_SETTINGS_NAMED = 6


class SettingsHistory:
    """Sorts the next version's rows into the manifest's cohorts, and counts those that do not match the spec."""

    def __init__(self, current: Manifest | None, spec: dict[str, Any]) -> None:
        self._present = {split: _settings(spec, split) for split in spec["splits"]}
        self._cohorts = list(current.cohorts) if current else []
        if current and not current.cohorts:  # then every row was made under the manifest's own spec
            sizes = current.sizes.items()
            self._cohorts = [Cohort(split=s, settings=_settings(current.spec, s), slots=[(0, n)]) for s, n in sizes]
        self._cohort_of = {
            (cohort.split, slot): number
            for number, cohort in enumerate(self._cohorts)
            for start, end in cohort.slots
            for slot in range(start, end)
        }
        self._slots: defaultdict[int, list[int]] = defaultdict(list)  # by cohort
        self._outdated = Counter[int]()  # rows, by cohort

    def had_row(self, split: str, slot: int) -> bool:
        """Whether a published script began at this `slot`."""
        return (split, slot) in self._cohort_of

    def settings_of(self, split: str) -> dict[str, Any]:
        """The keys of the spec that shape a split's rows."""
        return self._present[split]

    def keep(self, split: str, slot: int, rows: int, matches_spec: bool) -> None:
        """Note a published script that stays, by the `slot` of its first row."""
        number = self._cohort_of.get((split, slot))
        if number is None or (matches_spec and self._cohorts[number].is_off_plan):
            number = self._present_cohort(split, is_off_plan=False)
        self._slots[number].append(slot)
        cohort = self._cohorts[number]
        if not matches_spec and (not cohort.is_off_plan or self.changes(cohort)):
            self._outdated[number] += rows

    def add(self, split: str, is_off_plan: dict[int, bool]) -> None:
        """Note the slots that are made now, each by the `slot` of its first row."""
        numbers = {flag: self._present_cohort(split, flag) for flag in set(is_off_plan.values())}
        for slot, flag in is_off_plan.items():
            self._slots[numbers[flag]].append(slot)

    def cohorts(self) -> list[Cohort]:
        kept = sorted(self._slots.items())
        return [self._cohorts[number].model_copy(update={"slots": list(_runs(slots))}) for number, slots in kept]

    def outdated(self) -> dict[str, Any] | None:
        """How many rows were made under other settings, which settings, and how to remake them."""
        splits: dict[str, dict[str, Any]] = {}
        for number, rows in sorted(self._outdated.items()):
            cohort = self._cohorts[number]
            entry = splits.setdefault(cohort.split, {"rows": 0, "settings": []})
            entry["rows"] += rows
            entry["settings"] += [change for change in self.changes(cohort) if change not in entry["settings"]]
        if not splits:
            return None
        message = " ".join(self._sentence(split, entry) for split, entry in splits.items())
        return {"rows": self._outdated.total(), "splits": splits, "message": message}

    def _sentence(self, split: str, entry: dict[str, Any]) -> str:
        if split not in self._present:
            return f"{split} is not in the spec, and its {entry['rows']} rows stay; `--remake {split}` removes them."
        named = [f"{one['key']} was {json.dumps(one['from'], ensure_ascii=False)}" for one in entry["settings"]]
        more = [f"{len(named) - _SETTINGS_NAMED} more"] if len(named) > _SETTINGS_NAMED else []
        which = "; ".join([*named[:_SETTINGS_NAMED], *more]) or "a model or a file that the spec names has changed"
        return (
            f"{entry['rows']} rows of {split} were made under other settings ({which}). They stay as they are; "
            f"`tonewright build` with `--remake {split}` makes them match the spec."
        )

    def changes(self, cohort: Cohort) -> list[dict[str, Any]]:
        """Each setting that differs between a cohort and the spec."""
        if (now := self._present.get(cohort.split)) is None:
            return [{"key": f"splits.{cohort.split}", "from": "listed", "to": None}]
        then = cohort.settings
        # A generator that only one side has shows in the split's `llms` or `tts`.
        keys = [key for key in then | now if (key in then and key in now) or not key.startswith(("llms.", "tts."))]
        changed = [key for key in keys if then.get(key) != now.get(key) and (then.get(key) or now.get(key))]
        return [{"key": key, "from": then.get(key), "to": now.get(key)} for key in changed]

    def _present_cohort(self, split: str, is_off_plan: bool) -> int:
        wanted = (split, self._present.get(split, {}), is_off_plan)
        for number, cohort in enumerate(self._cohorts):
            if (cohort.split, cohort.settings, cohort.is_off_plan) == wanted:
                return number
        self._cohorts.append(Cohort(split=split, settings=wanted[1], slots=[], is_off_plan=is_off_plan))
        return len(self._cohorts) - 1


def _settings(spec: dict[str, Any], split: str) -> dict[str, Any]:
    """The keys of a resolved spec that shape this split's rows, by their dotted paths."""
    own = dict(spec["splits"][split])
    recipe = own.pop("recipe", spec["recipe"])
    if isinstance(recipe, list):
        recipe = dict(zip(entry_names([entry["kind"] for entry in recipe]), recipe, strict=True))
    spec = spec | {"recipe": recipe}
    generators = {key: {name: spec[key][name] for name in own[key] if name in spec[key]} for key in ("llms", "tts")}
    return dict(_flattened(spec | generators | {"splits": {split: own}}, ()))


def _flattened(value: Any, path: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        holds_names = path in (("llms",), ("tts",), ("splits",), ("pronunciations",)) or "extra_body" in path
        for key, item in value.items():
            if holds_names or key not in _OPERATIONAL:
                yield from _flattened(item, (*path, key))
    else:
        is_long = len(json.dumps(value, ensure_ascii=False)) > _LONGEST_VALUE
        yield ".".join(path), f"another value, with the hash {digest(value)[:8]}" if is_long else value


def _runs(slots: list[int]) -> Iterator[tuple[int, int]]:
    for _, run in groupby(enumerate(sorted(set(slots))), lambda pair: pair[1] - pair[0]):
        members = [slot for _, slot in run]
        yield members[0], members[-1] + 1
