"""Find audio files that are cut short or joined in ways that FFmpeg would pass over, from their own framing."""

import re
from mmap import mmap

FileBytes = bytes | mmap

_STREAMED = 2**30  # a WAV written to a pipe declares a length of 0, or one of about 2 or 4 GB
_SLACK = 1024  # bytes of padding that editors leave at the end
_CHUNK_NAME = re.compile(rb"[\w ]{4}")


def framing_fault(data: FileBytes, container: str) -> str | None:
    """Why the file cannot be read whole, if its headers show it. `container` is FFmpeg's name for the format."""
    check = {"wav": _wav_fault, "mp3": _mp3_fault, "ogg": _ogg_fault, "nistsphere": _sphere_fault}.get(container)
    return check(data) if check else None


def is_chained_ogg(data: FileBytes) -> bool:
    """Whether several Ogg files were joined, so that the times in it start again."""
    return data[:4] == b"OggS" and data.find(b"OggS\0\2", 4) > 0


def id3_length(data: FileBytes) -> int:
    """The number of bytes that an ID3v2 tag takes at the start."""
    return 10 + sum(byte << 7 * n for n, byte in enumerate(reversed(data[6:10]))) if data[:3] == b"ID3" else 0


def _cut_short(present: int, declared: int) -> str:
    return f"it is cut short: it ends after {present:,} of the {declared:,} bytes that its header declares"


def _wav_fault(data: FileBytes) -> str | None:
    at, has_samples = 12, False
    while data[:4] == b"RIFF" and at + 8 <= len(data):
        name, size, left = data[at : at + 4], int.from_bytes(data[at + 4 : at + 8], "little"), len(data) - at - 8
        if name == b"data" and not has_samples:
            if size == 0 or (size > left and size >= _STREAMED):
                return None
            if size > left:
                return _cut_short(left, size)
            has_samples = True
        elif has_samples and name == b"RIFF":
            return "it is several WAV files joined end to end; join them with an audio editor"
        elif has_samples and not (_CHUNK_NAME.fullmatch(name) and size <= left):
            is_metadata = re.search(rb"(?i)id3|LIST|TAG", data[at - 1 : at + 4])
            if left > _SLACK and not is_metadata and data[at : at + 2**20].strip(b"\0"):
                return f"its header leaves out the last {left + 8:,} bytes; save it again with an audio editor"
            return None
        at += 8 + size + size % 2
    return None


def _mp3_fault(data: FileBytes) -> str | None:
    start = id3_length(data)
    # The encoder's header, where it gives both the number of frames and of bytes.
    if header := re.search(rb"(?s)(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f]....(....)", data[start : start + 64]):
        declared = int.from_bytes(header[1])
        if len(data) + _SLACK < declared:
            return _cut_short(len(data) - start, declared)
    return None


def _ogg_fault(data: FileBytes) -> str | None:
    page = data.rfind(b"OggS\0")
    table = page + 27
    if table <= len(data) and table + data[table - 1] + sum(data[table : table + data[table - 1]]) <= len(data):
        return None
    return "it is cut short: it ends in the middle of an Ogg page"


def _sphere_fault(data: FileBytes) -> str | None:
    return "it is several SPHERE files joined end to end" if data.find(b"NIST_1A\n", 8) > 0 else None
