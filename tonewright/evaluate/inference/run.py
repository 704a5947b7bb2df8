"""One run of `infer`: ask the model each item through the journal, and write the replies file."""

import hashlib
import json
import logging
import time
from collections import Counter
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from tonewright.backends.gateway import ModelCall, ModelGateway
from tonewright.config.loader import SpecFile
from tonewright.errors import BadInput, BadOutput, CheckFailed, StoppedShort
from tonewright.evaluate.evaluation import PROTOCOLS
from tonewright.evaluate.inference.audio_chat import Answer, AudioChatModel
from tonewright.evaluate.inference.items import ITEMS, Item
from tonewright.evaluate.journal import open_journal
from tonewright.files.atomic import write_atomically
from tonewright.llm.openai_compatible import OpenAILLMSettings
from tonewright.pipeline.planning.cost_limit import check_cost_limit
from tonewright.schemas.base import digest, seed_from, suggest
from tonewright.store.clips import ClipStore
from tonewright.store.dataset import WORK, require_manifest
from tonewright.store.shards import is_intact, read_clips, read_rows

log = logging.getLogger(__name__)
_SHUFFLED_TOGETHER, _SECONDS_BETWEEN_NOTES = 512, 15


class Inference:
    """The inputs of one `infer` command, which are checked before any request. `run` returns what it prints."""

    def __init__(
        self, dataset: Path, file: SpecFile, llm: str, out: Path, splits: list[str], protocol: str, system: str | None
    ) -> None:
        self._dataset, self._file, self._out, self._protocol, self._system = dataset, file, out, protocol, system
        manifest = require_manifest(dataset)
        known = list(manifest.counts.splits)
        self._splits = splits or [name for name in known if name != "train"] or known
        if unknown := [split for split in splits if split not in known]:
            raise BadInput(f"{dataset} has no split '{unknown[0]}'; {suggest(unknown[0], known)}")
        if protocol not in ITEMS:
            raise BadInput(f"Unknown protocol '{protocol}'; {suggest(protocol, ITEMS)}")
        if out.suffix.lower() != ".jsonl" or out.is_dir():
            raise BadInput(f"--out must name a .jsonl file, which {out} does not.")
        self._model = _model(file, llm)
        self._shards = [shard for shard in manifest.shards if shard.split in self._splits]
        for shard in self._shards:
            if not is_intact(dataset, shard):
                raise CheckFailed(f"{dataset / shard.path} is missing or damaged. Restore it, or run the build again.")
        self._clips = ClipStore(dataset / WORK / "infer")
        self._counts = Counter(dict.fromkeys(("items", "answered", "spoken", "cut_off", "failed"), 0))
        self._first_failure = ""

    def run(self) -> dict[str, Any]:
        with ExitStack() as resources:
            journal = open_journal(self._dataset, resources, "infer")
            self._gateway = ModelGateway([self._model], journal, self._file.spec.limits.cost)
            resources.callback(self._gateway.close)
            try:
                with closing(self._lines()) as lines:
                    write_atomically(self._out, lines)
                if self._counts["failed"]:
                    raise StoppedShort(
                        f"{self._counts['failed']} of {self._counts['items']} items got no reply, and {self._out} "
                        f"holds the others. Run it again to ask for those. Of the first: {self._first_failure}"
                    )
            except OSError as error:
                raise BadInput(f"Cannot use {error.filename or self._out}: {error.strerror}.") from error
            except StoppedShort as error:
                error.summary = self._summary()
                raise
        return self._summary()

    def _lines(self) -> Generator[bytes, None, None]:
        items, noted = self._items(), time.monotonic()
        with ThreadPoolExecutor(self._model.concurrency) as pool:
            try:
                while batch := list(islice(items, _SHUFFLED_TOGETHER)):
                    # A dataset's order follows its labels and grades, so the requests go in another.
                    batch.sort(key=lambda item: digest(item.id, _identity(item)))
                    for item, answer in zip(batch, pool.map(self._ask, batch), strict=True):
                        yield from self._record(item, answer)
                        if time.monotonic() - noted > _SECONDS_BETWEEN_NOTES:
                            noted = time.monotonic()
                            log.info("%d items answered", self._counts["answered"])
            except BaseException as error:
                self._gateway.stop(error)
                pool.shutdown(cancel_futures=True)
                raise (self._gateway.stopped_by or error) from None
        if not self._counts["items"]:
            needs = PROTOCOLS[self._protocol].needs
            raise BadInput(f"No row in {' or '.join(self._splits)} of {self._dataset} has {needs}.")
        if not self._counts["answered"]:  # an earlier file is worth more than an empty one
            raise StoppedShort(f"No item got a reply. Of the first: {self._first_failure}")

    def _items(self) -> Iterator[Item]:
        for shard in self._shards:
            for row, flacs in zip(read_rows(self._dataset, shard), read_clips(self._dataset, shard), strict=True):
                clips = {name: flac for (name, _), flac in zip(row.turns(), flacs, strict=True) if flac}
                for item in ITEMS[self._protocol](row, clips):
                    yield replace(item, messages=[("system", [self._system]), *item.messages]) if self._system else item

    def _ask(self, item: Item) -> Answer | BadOutput:
        shown = _identity(item)
        call = ModelCall("infer", self._model, shown, Answer)
        # Servers often give a base model and its fine-tune one `model`, so each entry of `llms` has its own replies.
        if (stored := self._gateway.stored(call)) and stored.llm not in (None, self._model.name):
            call = ModelCall("infer", self._model, [*shown, self._model.name], Answer)
        try:
            return self._gateway.run(
                call,
                lambda: self._model.answer(item, seed_from(shown), self._clips),
                still_usable=lambda answer: answer.sha256 is None or self._clips.has(answer.sha256),
            )
        except BadOutput as error:
            return error

    def _record(self, item: Item, answer: Answer | BadOutput) -> Iterator[bytes]:
        self._counts["items"] += 1
        if isinstance(answer, BadOutput):
            self._counts["failed"] += 1
            self._first_failure = self._first_failure or f"{item.id}: {answer}"
            return
        self._counts.update(answered=1, spoken=bool(answer.sha256), cut_off=answer.is_cut_off)
        audio = None
        if answer.sha256 and (flac := self._clips.get(answer.sha256)):
            audio = f"{self._out.stem}_audio/{answer.sha256[:16]}.flac"
            write_atomically(self._out.parent / audio, flac)
        record = {"id": item.id, "target": item.target, "text": answer.text, "audio": audio}
        rest = {"tool_calls": answer.tool_calls, "model": self._model.settings.model}
        line = json.dumps({key: value for key, value in (record | rest).items() if value}, ensure_ascii=False)
        yield f"{line}\n".encode(errors="backslashreplace")

    def _summary(self) -> dict[str, Any]:
        gateway, counts, warnings = self._gateway, self._counts, []
        if counts["cut_off"]:
            warnings.append(f"{counts['cut_off']} replies were cut off at the token limit. Raise `max_tokens`.")
        if self._protocol in ("coherence", "control") and counts["answered"] and not counts["spoken"]:
            warnings.append(f"No reply has speech, which {self._protocol} needs in order to score a reply's emotion.")
        return {
            "protocol": self._protocol,
            "splits": self._splits,
            "model": self._model.settings.model,
            "out": str(self._out),
            **counts,
            "made": {"llm": gateway.made.total()},
            "reused": {"llm": gateway.reused.total()},
            "cost": round(gateway.total("cost"), 8),
            "tokens": {side: int(gateway.total(f"{side}_tokens")) for side in ("input", "output")},
            "warnings": warnings,
        }


def _model(file: SpecFile, name: str) -> AudioChatModel:
    if name not in file.spec.llms:
        raise file.error(("llms",), f"there is no '{name}'; {suggest(name, file.spec.llms)}")
    if not isinstance(settings := file.spec.llms[name], OpenAILLMSettings):
        raise file.error(("llms", name), "`infer` needs a server that takes audio. Give it `kind: openai`.")
    model = AudioChatModel(name, settings)
    check_cost_limit(file, [model])
    model.check_ready()
    return model


def _identity(item: Item) -> list[Any]:
    """All that the model is shown, with each clip as its hash."""
    messages = [
        [role, [part if isinstance(part, str) else {"clip": hashlib.sha256(part).hexdigest()} for part in content]]
        for role, content in item.messages
    ]
    return [messages, item.tools, item.wants_speech]
