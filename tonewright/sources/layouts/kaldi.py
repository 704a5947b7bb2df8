"""A Kaldi data folder: `wav.scp`, and any of `text`, `segments`, `utt2spk`, `spk2gender` and the like."""

import re
from pathlib import Path

from tonewright.errors import BadInput
from tonewright.files.table import text_cells
from tonewright.files.text import read_text
from tonewright.schemas.source import Source
from tonewright.sources.layouts.base import CorpusRecord, Table, check_split

_BY_UTTERANCE = {"text": "text", "speaker": "utt2spk", "language": "utt2lang", "emotion": "utt2emo"}
# Commands that only decode one file. No command is ever run.
_DECODING = re.compile(
    r"(?:\S*/)?(?:flac(?: -[cds]+)+|cat|sph2pipe(?: -f (?:wav|rif)| -p| -c (?P<channel>[12]))*) (?P<path>\S+) ?\|"
    r"|(?:\S*/)?sox (?P<sox>\S+)(?: -[trbce] \S+)* - ?\|"
)


def read(source: Source) -> Table | None:
    folder = source.path.parent if source.path.name == "wav.scp" else source.path
    if not (folder / "wav.scp").is_file():
        return None
    check_split(source, [])
    recordings = {name: _recording(folder, name, entry) for name, entry in _pairs(folder / "wav.scp").items()}
    columns = {column: _pairs(folder / name) for column, name in _BY_UTTERANCE.items()}
    genders, sides = _pairs(folder / "spk2gender"), _pairs(folder / "segments")
    utterances = {name: _segment(folder, name, entry, recordings) for name, entry in sides.items()} or recordings
    if orphan := next((name for name in columns["text"] if name not in utterances), None):
        listing = "segments" if sides else "wav.scp"
        raise BadInput(f"{folder / 'text'}: the utterance '{orphan[:80]}' is not in {listing}. Add or remove it.")
    records = []
    for name, audio in utterances.items():
        cells = {column: values.get(name) for column, values in columns.items()}
        cells["gender"] = genders.get(cells["speaker"] or "")
        records.append(CorpusRecord(f"utterance {name}", text_cells((cells | audio).items())))
    # Kaldi's paths start at the recipe's folder, which is usually two above.
    return Table("Kaldi", records, [folder, *folder.parents[:3]])


def _pairs(path: Path) -> dict[str, str]:
    """Each line's first word, and the rest of it."""
    pairs: dict[str, str] = {}
    for number, line in enumerate(read_text(path).split("\n") if path.is_file() else [], 1):
        if words := line.split(maxsplit=1):
            if words[0] in pairs:
                raise BadInput(f"{path}, line {number}: '{words[0][:80]}' is listed twice. Remove one.")
            pairs[words[0]] = "".join(words[1:]).strip()
    return pairs


def _recording(folder: Path, name: str, entry: str) -> dict[str, str | None]:
    if not entry.endswith("|"):
        return {"audio": entry}
    if not (command := _DECODING.fullmatch(" ".join(entry.split()))):
        raise BadInput(
            f"{folder / 'wav.scp'}: '{name}' is the output of a command, and Tonewright runs none. "
            "Write the audio to files, and list their paths."
        )
    channel = command["channel"] and str(int(command["channel"]) - 1)
    return {"audio": command["path"] or command["sox"], "channel": channel}


def _segment(
    folder: Path, name: str, entry: str, recordings: dict[str, dict[str, str | None]]
) -> dict[str, str | None]:
    recording, *times = entry.split() or [""]
    if len(times) not in (2, 3) or recording not in recordings:
        raise BadInput(
            f"{folder / 'segments'}: '{name}' must be followed by a recording in wav.scp, a start and an end."
        )
    return recordings[recording] | {"start": times[0], "end": times[1]} | ({"channel": times[2]} if times[2:] else {})
