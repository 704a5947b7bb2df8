"""Read a user's text file, whatever editor saved it."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import Any

import chardet

from tonewright.errors import BadInput
from tonewright.files.warning import warn_once

_MAX_MB = 512
_MAX_JSON_DEPTH = 64
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_NOT_A_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[^][{}"]+')
# What editors save English and Chinese in. With more candidates, short files are misread more often.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "gb18030", "mac-roman")


def read_text(path: Path, max_mb: int = _MAX_MB) -> str:
    """Return a file's text with Unix line ends. Raise BadInput if it is too large or is not plain text."""
    data = _read(path, max_mb)
    encoding = chardet.detect(data, max_bytes=max_mb * 2**20, include_encodings=_ENCODINGS)["encoding"]
    try:
        text = data.decode(encoding) if encoding else None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{path}, line {line}: the encoding is mixed or damaged. Save the file as UTF-8.") from None
    if text is None or "\0" in text or text.startswith("{\\rtf"):
        raise BadInput(
            f"{path} is not plain text: it is a workbook, a document or an archive, or it holds control characters. "
            "Save it as UTF-8 text, or a table as CSV."
        )
    if not (data.isascii() or str(encoding).lower().startswith("utf")):
        warn_once(f"{path} is not UTF-8, and was read as {encoding}. If its text looks wrong, save it as UTF-8.")
    return _with_unix_line_ends(text)


def read_lines(path: Path) -> Iterator[str]:
    """The lines of `read_text`, without a code fence. A plain UTF-8 file is never held in memory whole."""
    if not _is_plain_utf8(path):
        yield from without_fence(read_text(path)).split("\n")
        return
    last = ""
    with path.open("rb") as file:
        for line in file:
            *whole, last = _with_unix_line_ends(line.decode()).split("\n")
            yield from whole
    yield last


def _is_plain_utf8(path: Path) -> bool:
    with suppress(OSError, UnicodeDecodeError):
        if path.is_file() and path.suffix.lower() != ".gz" and path.stat().st_size <= _MAX_MB * 2**20:
            with path.open(encoding="utf-8-sig") as file:
                if file.read(4096).lstrip("\ufeff \t\n").startswith(("```", "{\\rtf")):
                    return False
                file.seek(0)
                return not any(map(_CONTROL_CHARACTER.search, file))
    return False


def _with_unix_line_ends(text: str) -> str:
    # Files that were joined keep a byte-order mark each.
    return re.sub(r"\r+\n|\r", "\n", text.lstrip("\ufeff")).replace("\n\ufeff", "\n")


def without_fence(text: str) -> str:
    """Remove a Markdown code fence around text that was copied from a chat. Lines keep their numbers."""
    return re.sub(r"(?m)^```\w*[ \t]*$", "", text) if re.match(r"\s*```", text) else text


def parse_json(text: str) -> Any:
    """Parse JSON. Raise ValueError if it is invalid, or nested too deeply for recursive code to walk."""
    if text.count("[") + text.count("{") > _MAX_JSON_DEPTH:
        brackets = _NOT_A_BRACKET.sub("", text)
        if max(accumulate(1 if sign in "[{" else -1 for sign in brackets), default=0) > _MAX_JSON_DEPTH:
            raise ValueError(f"it is nested over {_MAX_JSON_DEPTH} deep")
    return json.loads(text)


def _read(path: Path, max_mb: int) -> bytes:
    limit = max_mb * 2**20
    try:
        if path.stat().st_size <= limit:
            with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
                if len(data := file.read(limit + 1)) <= limit:  # a pipe states no size
                    return data
    except (OSError, EOFError, zlib.error) as error:
        raise BadInput(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error
    raise BadInput(f"{path} is larger than the limit of {max_mb} MB for this kind of file.")
