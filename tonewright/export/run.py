"""Stream a dataset's rows into one format, and account for whatever did not go in."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from tqdm import tqdm

from tonewright import __version__
from tonewright.errors import BadInput
from tonewright.export.base import Format
from tonewright.export.destination import SUMMARY, staged
from tonewright.export.formats.audiofolder import AudioFolder
from tonewright.export.formats.grader import Grader
from tonewright.export.formats.lhotse import Lhotse
from tonewright.export.formats.llamafactory import LlamaFactory
from tonewright.export.formats.osum.format import Osum
from tonewright.export.formats.preference import Preference
from tonewright.export.formats.slam_omni import SlamOmni
from tonewright.export.formats.swift import Swift
from tonewright.export.omissions import WHY, LeftOut
from tonewright.export.output import Item, Output
from tonewright.export.rows import check_shard, select_rows
from tonewright.export.speech_tokens import SpeechTokenizer
from tonewright.schemas.base import suggest
from tonewright.store.dataset import WORK, require_manifest

FORMATS: dict[str, type[Format]] = {
    "osum": Osum,
    "slam_omni": SlamOmni,
    "swift": Swift,
    "llamafactory": LlamaFactory,
    "preference": Preference,
    "grader": Grader,
    "lhotse": Lhotse,
    "audiofolder": AudioFolder,
}
OMISSIONS = "omissions.log"


def export_dataset(
    dataset: Path,
    format_name: str,
    out: Path,
    splits: Sequence[str] = (),
    where: str | None = None,
    speech_tokenizer: Path | None = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Export the rows of `splits` that meet `where`, by default all, and return the summary."""
    kind = _format(format_name, has_tokenizer=speech_tokenizer is not None)
    manifest, out = require_manifest(dataset), out.resolve()
    if any(out.is_relative_to(dataset.resolve() / name) for name in ("data", "rejects", "prompts", "versions", WORK)):
        raise BadInput(f"{out} is among the dataset's own files, which a build replaces. Choose another folder.")
    chosen = select_rows(dataset, manifest, splits, where)
    with ExitStack() as stack:
        staging = stack.enter_context(staged(out))
        tokenizer = stack.enter_context(closing(SpeechTokenizer(speech_tokenizer))) if speech_tokenizer else None
        output = stack.enter_context(Output(staging, out, tokenizer))
        for shard in chosen.shards:
            check_shard(dataset, shard)
        # A log gets a line now and then, and only for the slow work of tokenising.
        is_shown, interval = progress and (bool(tokenizer) or sys.stderr.isatty()), 0.2 if sys.stderr.isatty() else 30
        bar = tqdm(
            chosen.items(), "Exporting", chosen.size, unit=" dialogues", mininterval=interval, disable=not is_shown
        )
        summary: dict[str, Any] = {"format": format_name, "out": str(out)}
        summary |= _write(stack.enter_context(bar), chosen.splits, kind(output))
        if not output.records:
            reasons = " ".join(found["why"] for found in summary["left_out"].values())
            raise BadInput(f"No dialogue of {dataset} fits the {format_name} format. {reasons} Choose another format.")
        tokens = tokenizer.summary() if tokenizer else None
        mismatch = tokens and kind.vocabulary and kind.vocabulary.mismatch(tokens["per_second"], tokens["highest"])
        summary |= {"where": where, "speech_tokens": tokens, "warnings": [mismatch] if mismatch else []}
        source = {"name": manifest.spec["name"], "version": manifest.version}
        origin = {"dataset": source | manifest.model_dump(include={"shards", "credits"}), "code_version": __version__}
        output.document(SUMMARY, summary | origin)
    return summary


def _format(name: str, has_tokenizer: bool) -> type[Format]:
    if name not in FORMATS:
        raise BadInput(f"Unknown format '{name}'; {suggest(name, FORMATS)}")
    if FORMATS[name].needs_tokens and not has_tokenizer:
        raise BadInput(
            f"The {name} format holds replies as speech tokens. Give --speech-tokenizer a CosyVoice ONNX file."
        )
    if has_tokenizer and not FORMATS[name].takes_tokens:
        raise BadInput(f"The {name} format has no place for speech tokens. Leave out --speech-tokenizer.")
    return FORMATS[name]


def _write(items: Iterable[Item], splits: Sequence[str], writer: Format) -> dict[str, Any]:
    taken, left_out, altered = dict.fromkeys(splits, 0), Counter[str](), Counter[str]()
    for item in items:
        try:
            writer.add(item)
            taken[item.split] = taken.get(item.split, 0) + 1
        except LeftOut as error:
            left_out[error.reason] += 1
            writer.output.line(OMISSIONS, f"{item.key}\tleft_out\t{error.reason}")
        for reason in sorted(item.notes):
            altered[reason] += 1
            writer.output.line(OMISSIONS, f"{item.key}\taltered\t{reason}")
    writer.finish()
    return {
        "splits": taken,
        "records": dict(sorted(writer.output.records.items())),
        "left_out": _explained(left_out),
        "altered": _explained(altered),
    }


def _explained(counts: Counter[str]) -> dict[str, dict[str, Any]]:
    return {reason: {"dialogues": count, "why": WHY[reason]} for reason, count in counts.most_common()}
