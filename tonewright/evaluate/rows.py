"""Read a dataset's rows for scoring, without their audio."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tonewright.backends.families import family_of
from tonewright.errors import CheckFailed
from tonewright.schemas.dialogue import Script
from tonewright.store.dataset import require_manifest

_PLACEMENT = ("id", "split", "group", "language", "replaces")
_OF_STEPS = [f"provenance.list.element.{name}" for name in ("stage", "target", "generator", "family", "model")]


class EvalRow(Script):
    """A dialogue's script, with its place in the dataset and the generators that made it."""

    id: str
    split: str
    group: str
    language: str
    replaces: str | None = None
    llm: str  # the generator of the query's words
    tts: str  # and of its clip

    @property
    def expects_call(self) -> bool:
        """Whether the right reply is a function call, which need have no words or voice."""
        return any(turn.tool_calls for turn in self.responses)


class EvalDataset:
    """A dataset opened for scoring.

    Every shard is opened at once, so that a build which publishes meanwhile cannot remove one.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.manifest = folder, require_manifest(folder)
        self._files = []
        for shard in self.manifest.shards:
            with self._reading(shard.path):
                self._files.append((shard, pq.ParquetFile(folder / shard.path)))

    def ids_and_splits(self) -> Iterator[tuple[str, str]]:
        return ((row["id"], row["split"]) for row in self._records(None, ["id", "split"]))

    def read(self, splits: Collection[str] | None = None) -> Iterator[EvalRow]:
        for record in self._records(splits, [*_PLACEMENT, *Script.model_fields, *_OF_STEPS]):
            steps = record.pop("provenance")
            yield EvalRow(**record, llm=_generator(steps, "llm"), tts=_generator(steps, "tts"))

    def writers(self, splits: Collection[str]) -> set[str]:
        """The family, or failing that the name, of each model that wrote a part of these splits."""
        steps = (step for record in self._records(splits, _OF_STEPS) for step in record["provenance"])
        models = {(step["family"], step["model"]) for step in steps if step["stage"] in ("llm", "import")}
        return {family or family_of(model) or model for family, model in models if family or model}

    def close(self) -> None:
        for _, file in self._files:
            file.close()

    def _records(self, splits: Collection[str] | None, columns: list[str]) -> Iterator[dict[str, Any]]:
        for shard, file in self._files:
            if splits is None or shard.split in splits:
                with self._reading(shard.path):
                    for batch in file.iter_batches(512, columns=columns):
                        yield from batch.to_pylist()

    @contextmanager
    def _reading(self, shard: str) -> Iterator[None]:
        try:
            yield
        except (OSError, pa.ArrowException):
            path = self.folder / shard
            raise CheckFailed(f"{path} is missing or damaged. Restore it, or run the build again.") from None


def _generator(steps: list[dict[str, Any]], stage: str) -> str:
    of_query = [step for step in steps if step["target"] in ("script", "query")]
    made = (step["generator"] for wanted in (stage, "import") for step in of_query if step["stage"] == wanted)
    return str(next(made, "unknown"))
