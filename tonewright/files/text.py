"""Read a user's text file, whatever editor saved it."""

import codecs
import re
from pathlib import Path

from tonewright.errors import BadInput

_MARKS = ((codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))


def read_text(path: Path, max_mb: int = 512) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(max_mb * 2**20 + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > max_mb * 2**20:
        raise BadInput(f"{path} is larger than the limit of {max_mb} MB for this kind of file.")
    try:
        text = _decode(data)
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise BadInput(f"{path} is not text in an encoding that can be recognised. Save it as UTF-8.")
    return re.sub(r"\r+\n|\r", "\n", text.lstrip("\ufeff"))


def _decode(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding)
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        # Chinese comes in runs of high bytes; Western accents and quotes stand mostly alone.
        runs = re.findall(rb"[\x80-\xff]+", data)
        chinese = sum(len(run) for run in runs if len(run) >= 4) > sum(map(len, runs)) / 2
        return data.decode("gb18030" if chinese else "cp1252")
