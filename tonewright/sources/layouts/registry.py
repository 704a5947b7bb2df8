"""Find a source's layout, and read it."""

from tonewright.errors import BadInput
from tonewright.schemas.source import Source
from tonewright.sources.layouts import (
    common_voice,
    files,
    hugging_face,
    kaldi,
    lhotse,
    ljspeech,
    meld,
    nemo,
    sd_eval,
    styletalk,
    workbook,
)
from tonewright.sources.layouts.base import Table, check_split

# Each returns a table if the path has its layout. The first to do so is taken.
_BY_PATH = (kaldi.read, common_voice.read, ljspeech.read, hugging_face.read)
# Each adds what it knows to a table that has its columns.
_BY_COLUMNS = (
    lhotse.recognise,
    nemo.recognise,
    common_voice.recognise,
    meld.recognise,
    styletalk.recognise,
    sd_eval.recognise,
)


def read_table(source: Source) -> Table:
    table = next(filter(None, (read(source) for read in _BY_PATH)), None)
    if table is None:
        if source.path.suffix.lower() not in workbook.SUFFIXES:
            check_split(source, [])
        table = files.read_file(source, source.path)
    table.file_name = table.file_name or source.path.name
    try:
        for recognise in _BY_COLUMNS:
            recognise(table)
    except BadInput as error:
        raise BadInput(f"{source.path}, {error}") from None
    return table
