"""Turn clips into speech tokens with a CosyVoice tokeniser, as its `tools/extract_speech_token.py` does."""

import hashlib
import json
import os
import sqlite3
from pathlib import Path
from typing import Any

import numpy as np

from tonewright.audio.clip import Clip, decode
from tonewright.audio.mel import RATE, log_mel
from tonewright.audio.sinc import sinc_resampled
from tonewright.backends.hub.downloads import cache_dir
from tonewright.backends.onnx_session import open_session
from tonewright.errors import BackendDown, BadInput, StoppedShort
from tonewright.store.shards import file_sha256

MAX_SECONDS = 30
_BANDS = 128
_REMEDY = "Give a CosyVoice speech tokeniser, such as the speech_tokenizer_v1.onnx in its model's folder."


class SpeechTokenizer:
    """A CosyVoice tokeniser in ONNX. Tokens are cached by the hashes of model and clip, so an export can resume."""

    def __init__(self, path: Path) -> None:
        try:
            self._path, self._sha256 = path, file_sha256(path)
            self._session = open_session(path, os.cpu_count() or 1)
        except OSError as error:
            raise BadInput(f"Cannot read {path}: {error.strerror}. {_REMEDY}") from error
        except BackendDown as error:
            raise BadInput(f"{path} is not a whole ONNX model. {_REMEDY}") from error
        if len(self._session.get_inputs()) != 2:
            raise BadInput(f"{path} does not take a spectrogram and its length. {_REMEDY}")
        self._extracted = self._reused = self._tokens = self._highest = 0
        self._seconds = 0.0
        self._cache_path = cache_dir() / "speech-tokens" / f"{self._sha256[:32]}.sqlite"
        try:
            self._cache_path.parent.mkdir(parents=True, exist_ok=True)
            self._cache = sqlite3.connect(self._cache_path, timeout=60, isolation_level=None)
            self._cache.execute("CREATE TABLE IF NOT EXISTS tokens (clip TEXT PRIMARY KEY, tokens TEXT)")
        except (OSError, sqlite3.Error) as error:
            raise self._cache_fault(error) from error

    def tokens(self, flac: bytes) -> list[int]:
        """The clip's tokens. As in CosyVoice, a clip of over 30 s has none."""
        clip, key = decode(flac), hashlib.sha256(flac).hexdigest()
        if clip.duration > MAX_SECONDS:
            return []
        try:
            if found := self._cache.execute("SELECT tokens FROM tokens WHERE clip = ?", (key,)).fetchone():
                tokens: list[int] = json.loads(found[0])
                self._reused += 1
            else:
                tokens = self._extract(clip)
                self._cache.execute("INSERT OR IGNORE INTO tokens VALUES (?, ?)", (key, json.dumps(tokens)))
                self._extracted += 1
        except sqlite3.Error as error:
            raise self._cache_fault(error) from error
        self._tokens, self._seconds = self._tokens + len(tokens), self._seconds + clip.duration
        self._highest = max([self._highest, *tokens])
        return tokens

    def summary(self) -> dict[str, Any]:
        """Which tokeniser this is, how many clips it was given, and the rate and range of their tokens."""
        return {
            "tokenizer": self._path.name,
            "sha256": self._sha256,
            "extracted": self._extracted,
            "reused": self._reused,
            "per_second": round(self._tokens / self._seconds, 1) if self._seconds else None,
            "highest": self._highest,
        }

    def close(self) -> None:
        self._cache.close()

    def _extract(self, clip: Clip) -> list[int]:
        mel = log_mel(sinc_resampled(clip, RATE).samples, _BANDS)[None]
        features, length = (one.name for one in self._session.get_inputs())
        try:
            found = self._session.run(None, {features: mel, length: np.array([mel.shape[2]], np.int32)})[0]
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            cause = " ".join(str(error).split())[:200]
            raise BadInput(f"{self._path} failed on a {_BANDS}-band spectrogram ({cause}). {_REMEDY}") from error
        if not (isinstance(found, np.ndarray) and found.dtype.kind in "iu"):
            raise BadInput(f"{self._path} does not put out whole numbers. {_REMEDY}")
        return [int(token) for token in found.flatten()]

    def _cache_fault(self, error: Exception) -> StoppedShort:
        return StoppedShort(
            f"Cannot keep speech tokens in {self._cache_path}: {error}. "
            "Delete that file if it is damaged, or set TONEWRIGHT_CACHE to a folder with room."
        )
