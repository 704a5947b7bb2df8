"""LJSpeech: a `metadata.csv` of `id|text|normalised text` with no header, beside a `wavs` folder."""

import os

from tonewright.audio.user_files import AUDIO_SUFFIXES
from tonewright.errors import BadInput
from tonewright.files.table import text_cells
from tonewright.files.text import read_text, without_fence
from tonewright.schemas.source import Source
from tonewright.sources.layouts.base import CorpusRecord, Table, check_split
from tonewright.sources.spellings import SPELLINGS


def read(source: Source) -> Table | None:
    path = source.path / "metadata.csv" if source.path.is_dir() else source.path
    if path.suffix.lower() not in (".csv", ".txt") or not (path.is_file() and (path.parent / "wavs").is_dir()):
        return None
    lines = enumerate(without_fence(read_text(path)).split("\n"), 1)
    rows = {number: _cells(line) for number, line in lines}
    rows = {number: cells for number, cells in rows.items() if any(cells)}
    headings = {source.column("text"), source.column("audio"), *SPELLINGS["text"], *SPELLINGS["audio"]}
    first = next(iter(rows.values()), [])
    if len(first) < 2 or headings & {cell.lower() for cell in first}:
        return None
    check_split(source, [])
    # Corpora that copy the layout put a speaker in the second or third column.
    second, third = (sum(len("".join(cells[at : at + 1])) for cells in rows.values()) for at in (1, 2))
    names = ("speaker", "text") if third > 3 * second else ("text", "speaker") if second > 3 * third else None
    records = []
    for number, (name, *rest) in rows.items():
        if len(rest) > 2:
            raise BadInput(f"{path}, line {number}: {len(rest) + 1} cells, but LJSpeech has 3. Add a header line.")
        cells = text_cells(zip(names or ("text", "text"), filter(None, rest) if not names else rest, strict=False))
        has_suffix = os.path.splitext(name)[1].lower() in AUDIO_SUFFIXES  # noqa: PTH122
        records.append(CorpusRecord(f"line {number}", cells | {"audio": name if has_suffix else f"{name}.wav"}))
    return Table("LJSpeech", records, [path.parent / "wavs", path.parent])


def _cells(line: str) -> list[str]:
    """Quotation marks are part of the text, unless a program put them around every cell."""
    cells = [cell.strip() for cell in line.rstrip("| \t").split("|")]
    is_quoted = all(len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in cells)
    return [cell[1:-1].replace('""', '"') for cell in cells] if is_quoted else cells
