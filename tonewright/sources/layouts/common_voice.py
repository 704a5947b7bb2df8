"""Mozilla Common Voice: TSV files beside a `clips` folder."""

from tonewright.schemas.source import Source
from tonewright.sources.layouts import files
from tonewright.sources.layouts.base import Table, check_split

_SPLITS = ("validated", "train", "dev", "test", "other", "invalidated")
_VALUES: dict[str, str | None] = {
    "male_masculine": "male",
    "female_feminine": "female",
    **dict.fromkeys(("other", "non-binary", "intersex", "transgender", "do_not_wish_to_say", "teens")),
    **dict.fromkeys(("twenties", "thirties", "fourties", "forties", "fifties"), "adult"),
    **dict.fromkeys(("sixties", "seventies", "eighties", "nineties"), "old"),
}


def read(source: Source) -> Table | None:
    """A language's folder gives its validated clips, unless `split` names others."""
    present = [split for split in _SPLITS if (source.path / f"{split}.tsv").is_file()]
    if not present or not (source.path / "clips").is_dir():
        return None
    check_split(source, present)
    official = [split for split in present if split in ("train", "dev", "test")]
    chosen = [source.split] if source.split else ["validated"] if "validated" in present else official or present
    return files.read_files(source, [source.path / f"{split}.tsv" for split in chosen])


def recognise(table: Table) -> None:
    if table.has("client_id", "path", "sentence"):
        table.layout, table.values = "Common Voice", _VALUES
        table.columns = {"text": "sentence", "audio": "path", "speaker": "client_id", "language": "locale"}
