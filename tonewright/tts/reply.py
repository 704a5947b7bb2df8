"""The audio in a speech server's reply. A server that streams has sent 200 before it can fail."""

import numpy as np

from tonewright.audio.clip import MAX_SECONDS, Clip, UnreadableAudio, decode

_UNKNOWN_LENGTH = 2**30  # a streamed WAV declares no length, or an impossible one


def whole_clip(data: bytes, raw_rate: int | None = None) -> Clip:
    """With `raw_rate`, a reply that is not a WAV is taken for 16-bit mono samples at that rate."""
    if data.startswith(b"RIFF"):
        _check_wav_is_whole(data)
    elif data and raw_rate:
        if len(data) % 2:
            raise UnreadableAudio("it ends in the middle of a sample")
        if len(data) > 2 * raw_rate * MAX_SECONDS:
            raise UnreadableAudio(f"it is longer than {MAX_SECONDS} s")
        return Clip((np.frombuffer(data, "<i2") / 32768).astype(np.float32), raw_rate)
    return decode(data)


def _check_wav_is_whole(data: bytes) -> None:
    """libsndfile reads a WAV that was cut short without complaint."""
    at, frame = 12, 1
    while at + 8 <= len(data):
        name, size, at = data[at : at + 4], int.from_bytes(data[at + 4 : at + 8], "little"), at + 8
        if name == b"fmt ":
            frame = int.from_bytes(data[at + 12 : at + 14], "little") or 1
        elif name == b"data":
            present = len(data) - at
            if present < size < _UNKNOWN_LENGTH:
                raise UnreadableAudio(f"it ends after {present} of the {size} bytes that its header declares")
            if size >= _UNKNOWN_LENGTH and present % frame:
                raise UnreadableAudio("it ends in the middle of a sample")
            return
        at += size + size % 2
