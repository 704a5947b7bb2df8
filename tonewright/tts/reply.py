"""Decode the audio in a speech server's reply. A server that streams sends 200 first, so a reply may be cut short."""

import numpy as np

from tonewright.audio.clip import MAX_SECONDS, Clip, UnreadableAudio, decode

_UNKNOWN_LENGTH = 2**30  # a streamed WAV declares a length of 0, or one above this


def whole_clip(data: bytes, raw_rate: int | None = None) -> Clip:
    """Decode a reply, or raise UnreadableAudio. With `raw_rate`, one that is not a WAV is 16-bit mono PCM."""
    if data.startswith(b"RIFF"):
        return decode(_with_checked_length(data))
    if data and raw_rate:
        if len(data) % 2:
            raise UnreadableAudio("it ends in the middle of a sample")
        if len(data) > 2 * raw_rate * MAX_SECONDS:
            raise UnreadableAudio(f"it is longer than {MAX_SECONDS} s")
        return Clip((np.frombuffer(data, "<i2") / 32768).astype(np.float32), raw_rate)
    return decode(data)


def _with_checked_length(wav: bytes) -> bytes:
    """Refuse a WAV that was cut short, which libsndfile would read, and fill in the length of a streamed one."""
    at, frame = 12, 1
    while at + 8 <= len(wav):
        name, size, at = wav[at : at + 4], int.from_bytes(wav[at + 4 : at + 8], "little"), at + 8
        if name == b"fmt ":
            frame = int.from_bytes(wav[at + 12 : at + 14], "little") or 1
        elif name == b"data":
            present = len(wav) - at
            if present < size < _UNKNOWN_LENGTH:
                raise UnreadableAudio(f"it ends after {present} of the {size} bytes that its header declares")
            if 0 < size < _UNKNOWN_LENGTH:
                break
            if present % frame:
                raise UnreadableAudio("it ends in the middle of a sample")
            return wav[: at - 4] + present.to_bytes(4, "little") + wav[at:]
        at += size + size % 2
    return wav
