"""Bytes as text. An encoding that the file does not state is taken only where the text makes sense in it alone."""

import codecs
import re
from collections.abc import Callable
from itertools import islice

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE = 10_000
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_TYPOGRAPHY = re.compile(r"[‘’‚“”„…–—«»•€\xa0]|[¡¿](?=[A-ZÁÉÍÓÚ])")
_LIKELY_IN_UTF8 = re.compile(r"[\xa0-\xff\u2010-\u2027\u3000-\u9fff\uff01-\uff5e]")


def decode_text(data: bytes) -> str:
    """Raises UnicodeDecodeError at the first byte that stands in the way."""
    if stated := next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None):
        return data.decode(stated)
    even, odd = data[:_SAMPLE:2].count(0), data[1:_SAMPLE:2].count(0)
    if max(even, odd) > max(2 * min(even, odd), len(data[:_SAMPLE]) / 50):  # the empty half of each ASCII character
        return data.decode("utf-16-be" if even > odd else "utf-16-le")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        readings = [_read_as(data, "cp1252", _is_western), _read_as(data, "gb18030", _is_chinese)]
        if readings.count(None) != 1 or _is_partly_utf8(data):
            raise
        return next(filter(None, readings))


def _read_as(data: bytes, encoding: str, makes_sense: Callable[[list[re.Match[str]]], bool]) -> str | None:
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        return None
    return text if makes_sense(list(islice(_NOT_ASCII.finditer(text), _SAMPLE))) else None


def _is_western(runs: list[re.Match[str]]) -> bool:
    """Typography aside, a sign stands alone, and accents come at most three together within a word."""

    def is_usual(run: re.Match[str]) -> bool:
        before, after = run.string[max(run.start() - 1, 0) : run.start()], run.string[run.end() : run.end() + 1]
        rest = _TYPOGRAPHY.sub("", run[0] + after).removesuffix(after)
        return len(rest) <= 1 or (len(rest) <= 3 and rest.isalpha() and (before.isalpha() or after.isalpha()))

    return sum(map(is_usual, runs)) >= 0.9 * len(runs)


def _is_chinese(runs: list[re.Match[str]]) -> bool:
    """Most are GB 2312's punctuation, accents and 3,755 common characters. Other bytes read as GBK give rare ones."""
    codes = [character.encode("gb18030") for character in "".join(run[0] for run in runs)[:_SAMPLE]]
    common = sum(code[1] > 0xA0 and (code[0] in b"\xa1\xa2\xa3\xa8" or 0xB0 <= code[0] <= 0xD7) for code in codes)
    return common > len(codes) / 2


def _is_partly_utf8(data: bytes) -> bool:
    """As when rows were added in another editor. Any one encoding would garble the rest."""
    runs = islice(re.finditer(rb"[\x80-\xff]+", data), _SAMPLE)
    texts = [run[0].decode(errors="replace") for run in runs]
    whole = sum(len(text) for text in texts if all(map(_LIKELY_IN_UTF8.match, text)))
    return whole > sum(map(len, texts)) / 10
