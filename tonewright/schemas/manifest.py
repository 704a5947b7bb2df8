"""`manifest.json`: what one version of a dataset consists of."""

from typing import Annotated, Any

from pydantic import Field

from tonewright.schemas.dialogue import Record
from tonewright.schemas.promises import Promises

FORMAT_VERSION = 1


class Shard(Record):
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
    splits: dict[str, int]
    rejected: dict[str, int]
    hours: float
    heard: dict[str, LabelRecall] = {}  # by emotion


class Resplit(Record):
    """Which split of which dataset this one regenerated."""

    split: str
    source_shards_sha256: str


class Manifest(Record):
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
    resplit: Resplit | None = None

    @property
    def files(self) -> list[Shard]:
        return [*self.shards, *self.rejects]

    def promises(self) -> Promises:
        """Each (split, other, axis) that this version keeps apart."""
        return Promises(self.spec["splits"])

    @property
    def held_out(self) -> dict[str, list[str]]:
        return {name: split["held_out"] for name, split in self.spec["splits"].items()}
