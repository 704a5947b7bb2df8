"""Kokoro's own English and Mandarin voices (hexgrad, Apache-2.0), from a hub repository or a folder."""

import hashlib
from pathlib import Path

import numpy as np

from tonewright.audio.clip import Samples
from tonewright.backends.hub.downloads import KOKORO, ModelSource
from tonewright.errors import BackendDown, BadInput
from tonewright.schemas.settings import Voice

# A name starts with its accent (American, British or Mandarin) and its gender.
_LANGUAGES = {"a": "en", "b": "en", "z": "zh"}
_BY_PREFIX = {
    "af": "alloy aoede bella heart jessica kore nicole nova river sarah sky",
    "am": "adam echo eric fenrir liam michael onyx puck santa",
    "bf": "alice emma isabella lily",
    "bm": "daniel fable george lewis",
    "zf": "xiaobei xiaoni xiaoxiao xiaoyi",
    "zm": "yunjian yunxi yunxia yunyang",
}
STOCK_NAMES = [f"{prefix}_{name}" for prefix, names in _BY_PREFIX.items() for name in names.split()]
_ONLY_BY_NAME = ("zf_xiaoni",)  # Whisper mishears nearly all that it says
_SHAPE = (510, 256)  # a style for each length of text
_REMEDY = f"Set `stock_voices` to a folder that holds the .bin files from voices/ in {KOKORO}."


class StockVoices:
    """Reads stock voices' style tables on first use."""

    def __init__(self, source: ModelSource) -> None:
        self._source = source
        self._folder = Path(source.name) if Path(source.name).is_absolute() else None
        self._tables: dict[str, Samples] = {}

    def mandarin(self) -> list[str]:
        """List the Mandarin voices. A repository is assumed to have them all, so that planning downloads nothing."""
        names = [name for name in STOCK_NAMES if name[0] == "z" and name not in _ONLY_BY_NAME]
        return [name for name in names if not self._folder or _file(self._folder, name)]

    def voice(self, name: str) -> Voice:
        revision = f"{self._source.name}@{self._source.revision}"
        if self._folder:
            revision = hashlib.sha256(_read(self._folder, name).tobytes()).hexdigest()[:16]
        return Voice(
            name=name,
            gender="female" if name[1] == "f" else "male",
            age="adult",
            language=_LANGUAGES[name[0]],
            licence="Apache-2.0",
            revision=revision,
        )

    def style(self, name: str, tokens: int) -> Samples:
        if name not in self._tables:
            folder = self._folder or self._source.fetch(f"voices/{name}.bin")
            if not _file(folder, name):
                raise BackendDown(f"{self._source.name} has no voices/{name}.bin. {_REMEDY}")
            self._tables[name] = _read(folder, name)
        return np.asarray(self._tables[name][tokens])


def _file(folder: Path, name: str) -> Path | None:
    return next((file for file in (folder / f"{name}.bin", folder / f"voices/{name}.bin") if file.is_file()), None)


def _read(folder: Path, name: str) -> Samples:
    if (file := _file(folder, name)) is None:
        raise BadInput(f"{folder} has no {name}.bin. Take {name} out of `voices`, or add the file. {_REMEDY}")
    table = np.fromfile(file, "<f4")
    if table.size != np.prod(_SHAPE) or not np.isfinite(table).all():
        raise BadInput(f"{file} is not a Kokoro v1.0 voice, which is 510 x 256 float32 numbers. Download it again.")
    return table.reshape(_SHAPE)
