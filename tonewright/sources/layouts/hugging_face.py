"""A Hugging Face dataset's folder: an audiofolder, with or without metadata files, or Parquet shards."""

import re
from pathlib import Path

from tonewright.audio.user_files import audio_below
from tonewright.errors import BadInput
from tonewright.files.paths import files_in
from tonewright.schemas.source import Source
from tonewright.sources.layouts import files, parquet
from tonewright.sources.layouts.base import CorpusRecord, Table, check_split

_SPLITS = re.compile(r"(?<![a-z])(train(?:ing)?|test(?:ing)?|valid(?:ation)?|val|dev|eval)(?![a-z])")


def read(source: Source) -> Table | None:
    """Any folder that no other layout knows. One table in it is read whatever its name."""
    if not source.path.is_dir():
        return None
    tables = files_in(source.path, *files.SUFFIXES, below=True)
    if metadata := [path for path in tables if path.stem.lower() == "metadata" and path.suffix != ".json"]:
        return files.read_files(source, _of_split(source, metadata), "Hugging Face audiofolder")
    if shards := [path for path in tables if path.suffix.lower() in parquet.SUFFIXES]:
        return files.read_files(source, _of_split(source, shards))
    if tables := _of_split(source, tables) if tables else []:
        if len(tables) > 1:
            names = ", ".join(path.relative_to(source.path).as_posix() for path in tables[:5])
            raise BadInput(f"{source.path} holds several tables, such as {names}. Give the path of one.")
        return files.read_files(source, tables)
    return _labelled_folders(source)


def _labelled_folders(source: Source) -> Table:
    """With no metadata, a recording's label is the name of its folder."""
    records = []
    for path in _of_split(source, audio_below(source.path)):
        name = path.relative_to(source.path).as_posix()
        label = {} if path.parent == source.path else {"label": path.parent.name}
        records.append(CorpusRecord(name, {"file_name": name} | label))
    if not records:
        raise BadInput(f"{source.path} holds no table and no audio file. Check the path.")
    return Table("Hugging Face audiofolder", records, [source.path])


def _of_split(source: Source, paths: list[Path]) -> list[Path]:
    """The files that have the source's `split` as a folder's name or a word of their own."""
    if not source.split:
        return paths
    names = {path: path.relative_to(source.path).as_posix() for path in paths}
    word = re.compile(rf"(?<![^\W_]){re.escape(source.split)}(?![^\W_])")
    chosen = [path for path, name in names.items() if word.search(name)]
    check_split(source, [source.split] if chosen else _SPLITS.findall(" ".join(names.values())))
    return chosen
