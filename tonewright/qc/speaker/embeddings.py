"""Speaker embeddings as they are stored: base64 text of one signed byte a number."""

import base64
from collections.abc import Iterable

import numpy as np

from tonewright.audio.clip import Samples


def pack(vector: Samples) -> str:
    scaled = np.rint(vector * (127 / (np.abs(vector).max() or 1)))
    return base64.b64encode(scaled.astype(np.int8).tobytes()).decode()


def unpack(embedding: str) -> Samples:
    """The embedding as a unit vector, so that a dot product is a cosine similarity."""
    return _unit(np.frombuffer(base64.b64decode(embedding), np.int8).astype(np.float32))


def centroid(vectors: Iterable[Samples]) -> Samples:
    """The mean direction of several embeddings, as a unit vector."""
    return _unit(np.mean([_unit(vector) for vector in vectors], axis=0))


def similarity(one: str, other: str) -> float:
    return round(float(unpack(one) @ unpack(other)), 4)


def _unit(vector: Samples) -> Samples:
    return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)
