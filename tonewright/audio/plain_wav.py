"""Write and read the plainest WAV file: 16-bit mono PCM under a 44-byte header.

Speech servers send it and recognisers take it. FFmpeg takes far longer to recognise one than this does to read it.
"""

import struct

import numpy as np
from numpy.typing import NDArray

_HEADER = struct.Struct("<4sI8sIHHIIHH4sI")


def write_plain_wav(pcm: NDArray[np.int16], rate: int) -> bytes:
    return _header(len(pcm), rate) + pcm.astype("<i2", copy=False).tobytes()


def read_plain_wav(data: bytes) -> tuple[int, NDArray[np.int16]] | None:
    """The rate and samples, if these are exactly the bytes that `write_plain_wav` would make of them."""
    samples, is_odd = divmod(len(data) - _HEADER.size, 2)
    rate = int.from_bytes(data[24:28], "little")
    if is_odd or not (0 < samples < 2**30 and 0 < rate < 2**30) or not data.startswith(_header(samples, rate)):
        return None
    return rate, np.frombuffer(data, "<i2", offset=_HEADER.size)


def _header(samples: int, rate: int) -> bytes:
    return _HEADER.pack(b"RIFF", 36 + 2 * samples, b"WAVEfmt ", 16, 1, 1, rate, 2 * rate, 2, 16, b"data", 2 * samples)
