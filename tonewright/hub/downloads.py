"""Fetch a model's files at a fixed revision, and cache what is derived from them."""

import hashlib
import logging
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from tonewright.errors import BackendDown

log = logging.getLogger(__name__)

KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
PIPER = "rhasspy/piper-voices"
SMOLLM2 = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
SMOLLM3 = "HuggingFaceTB/SmolLM3-3B"
WHISPER_BASE = "openai/whisper-base"
WHISPER_SMALL = "openai/whisper-small"

# Repository -> (commit, licence).
_PINNED = {
    KOKORO: ("1939ad2a8e416c0acfeecc08a694d14ef25f2231", "Apache-2.0"),
    PIPER: ("787e2bde51f316fdd6727dbe37b765f37c766413", "MIT; see each voice's model card for its recordings"),
    SMOLLM2: ("31b70e2e869a7173562077fd711b654946d38674", "Apache-2.0"),
    SMOLLM3: ("fcdab600285a1a9288ed2b08a38e2499bb9cca79", "Apache-2.0"),
    WHISPER_BASE: ("e37978b90ca9030d5170a5c07aadb050351a65bb", "Apache-2.0"),
    WHISPER_SMALL: ("973afd24965f72e36ca33b3055d56a652f456b4d", "Apache-2.0"),
}


def pinned_revision(repo: str) -> str | None:
    return _PINNED[repo][0] if repo in _PINNED else None


def known_licence(repo: str) -> str | None:
    return _PINNED[repo][1] if repo in _PINNED else None


def cache_dir() -> Path:
    if chosen := os.environ.get("TONEWRIGHT_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tonewright"


@dataclass(frozen=True)
class ModelSource:
    """A Hugging Face repository at a revision, or a local folder."""

    name: str
    revision: str

    def fetch(self, *patterns: str) -> Path:
        """The folder that holds the files matching `patterns`, downloaded if need be."""
        if Path(self.name).is_absolute():
            return Path(self.name)
        # The marker spares a network round trip, so cached models work offline.
        marker = cache_dir() / "fetched" / self._slug(*patterns)
        if marker.exists():
            folder, *files = marker.read_text().splitlines() or [""]
            if files and all(Path(folder, name).exists() for name in files):
                return Path(folder)
        snapshot = self._download(list(patterns))
        names = [str(p.relative_to(snapshot)) for pattern in patterns for p in snapshot.glob(pattern)]
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.write_text("\n".join([str(snapshot), *names]))
        return snapshot

    def converted(self, label: str, convert: Callable[[Path, Path], None]) -> Path:
        """Run `convert(weights folder, output folder)` once, and return the output folder."""
        target = cache_dir() / "converted" / self._slug(label)
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if not target.exists():
                weights = self.fetch("*.json", "*.safetensors")
                log.info("Converting %s, once, into %s", self.name, target)
                partial = Path(f"{target}.partial")
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                convert(weights, partial)
                partial.rename(target)
        return target

    def _download(self, patterns: list[str]) -> Path:
        from huggingface_hub import snapshot_download

        log.info("Fetching %s: %s", self.name, ", ".join(patterns))
        try:
            return Path(snapshot_download(self.name, revision=self.revision, allow_patterns=patterns))
        except Exception as error:  # the hub client raises a dozen unrelated types
            cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
            raise BackendDown(
                f"Cannot download {self.name} at revision {self.revision}: {cause} "
                "Check the name, the network and the free disk space, or give a local folder as `model`."
            ) from error

    def _slug(self, *parts: str) -> str:
        digest = hashlib.sha256("\0".join([self.name, self.revision, *parts]).encode()).hexdigest()
        return f"{Path(self.name).name}-{digest[:12]}"
