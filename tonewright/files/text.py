"""Read a user's text file, whatever editor saved it."""

import json
import re
from pathlib import Path
from typing import Any

from tonewright.errors import BadInput
from tonewright.files.encoding import decode_text

_MAX_JSON_DEPTH = 64
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook, a document or a ZIP archive",
    b"\xd0\xcf\x11\xe0": "a workbook or a document",
    b"{\\rtf": "rich text",
    b"\x1f\x8b": "compressed",
    b"PAR1\x15": "Parquet",
}


def read_text(path: Path, max_mb: int = 512) -> str:
    data = _read(path, max_mb)
    if kind := next((kind for mark, kind in _NOT_TEXT.items() if data.startswith(mark)), None):
        raise BadInput(f"{path} is {kind}, not plain text. Save it as UTF-8 text, or a table as CSV.")
    try:
        text = decode_text(data)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(
            f"{path}, line {line}: the encoding is mixed, damaged or cannot be recognised. Save the file as UTF-8."
        ) from None
    # Files that were joined keep a byte-order mark each.
    text = re.sub(r"\r+\n|\r", "\n", text.lstrip("\ufeff")).replace("\n\ufeff", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise BadInput(f"{path}, line {line}: it holds a zero byte, which is not text. Save the file as UTF-8.")
    return text


def without_fence(text: str) -> str:
    """For text that was copied from a chat or a README. Lines keep their numbers."""
    return re.sub(r"(?m)^```\w*[ \t]*$", "", text) if re.match(r"\s*```", text) else text


def parse_json(text: str) -> Any:
    """Raises ValueError, also for nesting that whatever walks the value could not follow."""
    too_deep = ValueError(f"it is nested over {_MAX_JSON_DEPTH} deep")
    try:
        value = json.loads(text)
    except RecursionError:
        raise too_deep from None
    level = [value] if text.count("[") + text.count("{") > _MAX_JSON_DEPTH else []
    for _ in range(_MAX_JSON_DEPTH + 1):
        if not (nested := [item for item in level if isinstance(item, dict | list)]):
            return value
        level = [member for item in nested for member in (item.values() if isinstance(item, dict) else item)]
    raise too_deep


def _read(path: Path, max_mb: int) -> bytes:
    limit = max_mb * 2**20
    try:
        if path.stat().st_size <= limit:
            with path.open("rb") as file:
                if len(data := file.read(limit + 1)) <= limit:  # a pipe states no size
                    return data
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error
    raise BadInput(f"{path} is larger than the limit of {max_mb} MB for this kind of file.")
