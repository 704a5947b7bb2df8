"""`manifest.json`: what one version of a dataset consists of."""

from typing import Annotated, Any

from pydantic import Field

from tonewright.schemas.dialogue import Record
from tonewright.schemas.promises import Promises

FORMAT_VERSION = 1


class Shard(Record):
    """One Parquet file of a split's rows, or of its rejects."""

    # The pattern keeps a manifest from naming a file outside its dataset.
    path: str = Field(pattern=r"^(data|rejects)/[a-z0-9_-]+\.parquet$")
    split: str
    sha256: str
    rows: int
    bytes: int

    @property
    def holds_rejects(self) -> bool:
        return self.path.startswith("rejects/")


class Credit(Record):
    """A model or set of voices that went into the dataset."""

    stage: str
    model: str | None
    revision: str | None
    licence: str | None


class LabelRecall(Record):
    """How often one label was heard. A count is null for a listener that does not know the label."""

    clips: int
    gate: int | None
    witness: int | None


class Counts(Record):
    """A version's totals: rows by split, rejects by reason, and hours of audio."""

    splits: dict[str, int]
    rejected: dict[str, int]
    hours: float
    heard: dict[str, LabelRecall] = {}  # by emotion


class Cohort(Record):
    """The rows of one split that were made under the same settings."""

    split: str
    settings: dict[str, Any]  # the spec's keys that shape a row, by their dotted paths
    slots: list[tuple[int, int]]  # half-open ranges of the `slot` of each script's first row
    is_off_plan: bool = False  # their labels were chosen for balance, and are not those that a first build would draw


class Resplit(Record):
    """Which split of which dataset this one regenerated."""

    split: str
    source_shards_sha256: str


class Manifest(Record):
    """One version of a dataset: its resolved spec, its shards and its totals."""

    format_version: int = FORMAT_VERSION
    version: int
    created: str
    code_version: str
    spec: dict[str, Any]
    # Axis (voice, topic) -> item -> the held-out split that owns it, or "" for all the other splits.
    partition: dict[str, dict[str, str]]
    shards: list[Shard]
    rejects: list[Shard]
    prompts: dict[Annotated[str, Field(pattern=r"^[a-z0-9_-]+@\d+$")], str]
    credits: list[Credit]
    counts: Counts
    cohorts: list[Cohort] = []  # if empty, every row was made under `spec`
    resplit: Resplit | None = None
    # Split -> recipe -> the start of its range of slots, for each split that has ever mixed recipes.
    first_slots: dict[str, dict[str, int]] = Field({}, exclude_if=lambda splits: not splits)
    # Split -> TTS -> language -> the voice that was chosen for the assistant, where the spec names none.
    assistants: dict[str, dict[str, dict[str, str]]] = Field({}, exclude_if=lambda splits: not splits)

    @property
    def sizes(self) -> dict[str, int]:
        """The rows that each split should have. It has fewer between a `drop` and the next build."""
        return {name: split["size"] for name, split in self.spec["splits"].items()}

    def recipes_of(self, split: str) -> list[dict[str, Any]]:
        """The entries of a split's `recipe`: its own, or else the spec's."""
        recipe = self.spec["splits"][split].get("recipe") or self.spec["recipe"]
        return recipe if isinstance(recipe, list) else [recipe]

    def slot_ranges(self) -> dict[str, dict[str, int]]:
        """`first_slots` for every split."""
        return {split: self.first_slots.get(split) or {self.recipes_of(split)[0]["kind"]: 0} for split in self.sizes}

    def with_shards(self, shards: list[Shard]) -> "Manifest":
        ordered = sorted(shards, key=lambda shard: (list(self.sizes).index(shard.split), shard.path))
        rows, rejects = ([shard for shard in ordered if shard.holds_rejects == kind] for kind in (False, True))
        return self.model_copy(update={"shards": rows, "rejects": rejects})

    def values_of(self, split: str, key: str) -> list[str]:
        """The members of a list setting, such as `languages`, over all the settings that a split's rows have."""
        lists = (cohort.settings.get(key) for cohort in self.cohorts if cohort.split == split)
        return list(dict.fromkeys(one for values in lists if isinstance(values, list) for one in values))

    @property
    def files(self) -> list[Shard]:
        return [*self.shards, *self.rejects]

    def promises(self) -> Promises:
        """Each (split, other, axis) that this version keeps apart."""
        return Promises(self.spec["splits"])

    @property
    def held_out(self) -> dict[str, list[str]]:
        return {name: split["held_out"] for name, split in self.spec["splits"].items()}
