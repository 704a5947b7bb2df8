"""Lhotse cuts, read without Lhotse, which needs torch. Each supervision is a row."""

from collections.abc import Iterator
from typing import Any

from tonewright.errors import BadInput
from tonewright.files.table import text_cells
from tonewright.files.text import parse_json
from tonewright.sources.layouts.base import CorpusRecord, Table
from tonewright.sources.spellings import SPELLINGS

_SUPERVISION = ("text", "speaker", "language", "gender")


def recognise(table: Table) -> None:
    if not (table.has("supervisions", "type") or table.has("tracks", "type")):
        if table.has("recording_id", "start", "duration") or table.has("sources", "num_samples"):
            _refuse_half(table)
        return
    records = []
    for place, cut, folder in table.records:
        try:
            rows = list(_supervisions(cut))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise BadInput(f"{place}: cannot read this Lhotse cut: {cause}.") from None
        for number, cells in enumerate(rows, 1):
            records.append(CorpusRecord(f"{place}, supervision {number}" if len(rows) > 1 else place, cells, folder))
    table.layout, table.records = "Lhotse cuts", records
    table.folders += table.folders[0].parents[:3]  # its paths start at the recipe's folder
    del table.names


def _supervisions(cut: dict[str, str]) -> Iterator[dict[str, str]]:
    remedy = "write its audio out with `save_audios` first"
    if "tracks" in cut or "recording" not in cut:
        raise ValueError(f"it is a {cut['type']} with no recording of its own; {remedy}")
    recording = parse_json(cut["recording"])
    if recording.get("transforms") and any(step["name"] != "Resample" for step in recording["transforms"]):
        raise ValueError(f"its recording is changed as it is loaded; {remedy}")
    whole = {"start": 0, "duration": float(cut["duration"])}
    for supervision in parse_json(cut.get("supervisions", "[]")) or [whole]:
        channels: Any = supervision.get("channel", parse_json(cut.get("channel", "0")))
        channels = channels if isinstance(channels, list) else [channels]
        file = next((one for one in recording["sources"] if set(channels) <= set(one["channels"])), None)
        if file is None or file["type"] != "file":
            raise ValueError(f"its audio is not one file on disk; {remedy}")
        is_one_of_several = len(channels) == 1 < len(file["channels"])
        # A supervision's start counts from the cut's, and it may reach outside the cut.
        where = {
            "audio": file["source"],
            "start": max(0, round(float(cut["start"]) + supervision["start"], 6)),
            "duration": supervision["duration"],
            "channel": file["channels"].index(channels[0]) if is_one_of_several else None,
        }
        stated = {name: supervision.get(name) for name in _SUPERVISION}
        yield text_cells(((supervision.get("custom") or {}) | stated | where).items())


def _refuse_half(table: Table) -> None:
    if not any(table.has(name) for name in ("audio", *SPELLINGS["audio"])):
        raise BadInput("this is one half of a Lhotse corpus. Join the halves with `lhotse cut simple`.")
