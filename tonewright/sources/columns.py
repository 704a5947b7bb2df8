"""Decide which column of a table gives each source field, and find the audio files that it names."""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path

from tonewright.audio.user_files import AUDIO_SUFFIXES
from tonewright.errors import BadInput
from tonewright.files.paths import listed_path
from tonewright.files.text import parse_json
from tonewright.files.warning import warn_once
from tonewright.schemas.base import suggest
from tonewright.schemas.source import FIELDS, SEGMENT_FIELDS, Source
from tonewright.sources.audio_cell import AudioCell
from tonewright.sources.layouts.base import CorpusRecord, Table
from tonewright.sources.spellings import LABEL_COLUMNS, SPELLINGS, mostly_emotions

AUDIO_FIELDS = ("audio", "reply_audio")
_MAX_PATH, _SAMPLE = 1024, 20
_AUDIO_FOLDERS = ("clips", "wavs", "wav", "audio")


class ColumnMap:
    """Maps fields to columns: by the source's `columns`, then a field's own name, then the layout and usual names."""

    def __init__(self, source: Source, table: Table) -> None:
        self._source, self._table = source, table
        usual = [table.folders[0] / name for name in _AUDIO_FOLDERS]
        self._folders = [source.audio_root] if source.audio_root else list(filter(Path.is_dir, table.folders + usual))
        for field in source.columns:
            if (column := source.column(field)) and not table.has(column):
                raise BadInput(f"{source.path} has nothing in a column `{column}`; {suggest(column, table.names)}")
        self.by_field = {field: name for field in FIELDS if (name := source.column(field)) and table.has(name)}
        stated = set(self.by_field)
        self._guess("text")
        for field in AUDIO_FIELDS:
            self._guess_audio(field)
        if not self.by_field.keys() & {"text", "audio"}:
            raise BadInput(
                f"{source.path} has no column of text or audio among {', '.join(table.names[:20])}. "
                "Name one, as in `columns: {text: COLUMN}`."
            )
        # A table that needed no guess so far is taken at its word: its other columns may mean anything.
        is_foreign = any(field in self.by_field and field not in stated for field in ("text", "audio"))
        class_label = ["emotion"] if table.columns.get("emotion") in LABEL_COLUMNS else []
        for field in FIELDS if is_foreign else ("speaker", *SEGMENT_FIELDS, *class_label):
            if field not in AUDIO_FIELDS:
                self._guess(field)
        if "audio" not in self.by_field:
            self.by_field = {field: name for field, name in self.by_field.items() if field not in SEGMENT_FIELDS}
        self.guessed = frozenset(self.by_field.keys() - stated)
        for name in self._audio_columns():
            if source.columns.get("audio", "") is not None and self._is_at_hand(name):
                warn_once(f"{source.path}: the audio in `{name}` is not used. `columns` can make it `reply_audio`.")

    def audio_cell(self, record: CorpusRecord, column: str) -> AudioCell:
        if isinstance(cell := record.cells[column], AudioCell):
            return cell
        name, tried = _path_in(cell)[:_MAX_PATH], []
        own = [record.folder] if record.folder and not self._source.audio_root else []
        for folder in own + self._folders or self._table.folders:
            tried.append(path := listed_path(folder, name))
            if os.path.isfile(path):  # noqa: PTH113  (Path's raises on a long name)
                name = name if path == folder / name else name.replace("\\", "/")
                return AudioCell(path.name if Path(name).is_absolute() else name, path)
        return AudioCell(tried[0].name, tried[0], is_missing=True)

    def _is_open(self, field: str) -> bool:
        return field not in self.by_field and field not in self._source.columns

    def _free(self, *names: str | None) -> list[str]:
        return [name for name in names if name and self._table.has(name) and name not in self.by_field.values()]

    def _guess(self, field: str) -> None:
        known = self._table.columns
        if not self._is_open(field):
            return
        names = self._free(known[field]) if field in known else self._free(*SPELLINGS.get(field, ()))
        if field == "emotion":
            names += [name for name in self._free(*LABEL_COLUMNS) if mostly_emotions(self._labels(name))]
        if field == "text":  # some corpora keep a file's name in `utterance`
            names = [name for name in names if not self._holds_audio(name)]
        if names:
            self.by_field[field] = names[0]

    def _guess_audio(self, field: str) -> None:
        source = self._source
        if not self._is_open(field) or source.columns.get("audio", "") is None:
            return
        named = self._free(self._table.columns.get(field), *SPELLINGS[field])
        named = [name for name in named if any(name in record.cells for record in self._table.records)]
        names = [name for name in named if "audio" in name or "wav" in name or self._holds_audio(name)]
        if field == "audio":
            replies = {self._table.columns.get("reply_audio"), *SPELLINGS["reply_audio"]}
            others = [name for name in self._audio_columns() if name not in replies and name not in names]
            if not any(map(self._is_at_hand, names)) and len(found := list(filter(self._is_at_hand, others))) > 1:
                raise BadInput(
                    f"{source.path} has audio in `{found[0]}` and in `{found[1]}`. "
                    "Say which is the user's, as in `columns: {audio: COLUMN, reply_audio: COLUMN}`."
                )
            names += others
        if found := list(islice(filter(self._is_at_hand, names), 1)):
            self.by_field[field] = found[0]
        elif names:
            first = next(record for record in self._table.records if names[0] in record.cells)
            example = self.audio_cell(first, names[0]).file
            absent = f"{source.path}: none of the audio files in `{names[0]}` is there, such as {example}."
            if not (self._table.is_usable_as_text or "text" in source.columns or field != "audio"):
                raise BadInput(
                    f"{absent} Give their folder as `audio_root`, "
                    "or have the text spoken with `columns: {audio: null}`."
                )
            warn_once(f"{absent} Its text is spoken by the TTS. To use the recordings, give `audio_root`.")

    def _audio_columns(self) -> list[str]:
        return [name for name in self._free(*self._table.names) if self._holds_audio(name)]

    def _holds_audio(self, name: str) -> bool:
        cells = list(islice((record.cells[name] for record in self._table.records if name in record.cells), _SAMPLE))
        paths = [
            cell for cell in cells if isinstance(cell, AudioCell) or _path_in(cell).lower().endswith(AUDIO_SUFFIXES)
        ]
        return len(paths) > len(cells) / 2

    def _is_at_hand(self, name: str) -> bool:
        return any(
            not self.audio_cell(record, name).is_missing for record in self._table.records if name in record.cells
        )

    def _labels(self, name: str) -> set[str]:
        found = {str(record.cells[name]).lower() for record in self._table.records if name in record.cells}
        return {self._source.values.get(label) or label for label in found}


def _path_in(cell: str) -> str:
    if cell.startswith("{"):  # as `datasets` writes audio to JSON Lines
        with suppress(ValueError, LookupError):
            return str(parse_json(cell)["path"])
    return cell
