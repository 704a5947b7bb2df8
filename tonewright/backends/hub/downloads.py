"""Fetch a model's files at a fixed revision, and cache what is derived from them."""

import hashlib
import logging
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Literal

from filelock import FileLock

from tonewright.backends.hub.seal import Seal
from tonewright.errors import BackendDown, BadInput, TonewrightError

log = logging.getLogger(__name__)

Hub = Literal["huggingface", "modelscope"]
_CLIENTS = {
    "huggingface": "huggingface_hub:snapshot_download",
    "modelscope": "modelscope.hub.snapshot_download:snapshot_download",
}

EMOTION2VEC = "emotion2vec/emotion2vec_plus_large"
KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
PIPER = "rhasspy/piper-voices"
SENSEVOICE = "FunAudioLLM/SenseVoiceSmall"
SMOLLM2 = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
SMOLLM3 = "HuggingFaceTB/SmolLM3-3B"
WHISPER_BASE = "openai/whisper-base"
WHISPER_SMALL = "openai/whisper-small"

# Repository -> (commit, licence).
_PINNED = {
    EMOTION2VEC: ("6c303ba987b86b93193de93e34bb2b077a6bedc4", "FunASR Model License"),
    KOKORO: ("1939ad2a8e416c0acfeecc08a694d14ef25f2231", "Apache-2.0"),
    PIPER: ("787e2bde51f316fdd6727dbe37b765f37c766413", "MIT; see each voice's model card for its recordings"),
    SENSEVOICE: ("3847d57b6bdf2dd8875cb1508d2af43d80a16bf7", "FunASR Model License"),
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
    """A hub's repository at a revision, or a local folder."""

    name: str
    revision: str
    hub: Hub = "huggingface"

    def fetch(self, *patterns: str) -> Path:
        """The folder that holds the files matching `patterns`, downloaded if they are absent or damaged."""
        if Path(self.name).is_absolute():
            return Path(self.name)
        # The seal spares a network round trip, so cached models work offline.
        at = cache_dir() / "fetched" / f"{self._slug(*patterns)}.seal"
        with _locked(at):
            seal = Seal.read(at)
            damaged = seal.broken() if seal else []
            if seal and seal.files and not damaged:
                return seal.folder
            for _ in range(2):  # the hub's client trusts whatever its own cache holds
                _discard(damaged)
                folder = self._download(list(patterns))
                files = [file for pattern in patterns for file in folder.glob(pattern) if file.is_file()]
                seal = Seal.of(at, folder, files)
                if not (damaged := seal.not_as_published()):
                    seal.write()
                    return folder
        raise BackendDown(
            f"{damaged[0].name} of {self.name} does not match its checksum, even when downloaded again. "
            "Check any proxy or mirror and the disk, or give a local folder as `model`."
        )

    def converted(self, label: str, convert: Callable[[Path, Path], None]) -> Path:
        """The output folder of `convert(weights folder, output folder)`, run if that is absent or damaged."""
        target = cache_dir() / "converted" / self._slug(label)
        with _locked(target):
            at = Path(f"{target}.seal")
            if (seal := Seal.read(at, target)) and target.exists() and (damaged := seal.broken()):
                log.warning("%s is damaged, and will be made again", damaged[0])
                shutil.rmtree(target)
            if not target.exists():
                at.unlink(missing_ok=True)
                self._convert(convert, target)
            if not Seal.read(at):
                Seal.of(at, target, target.iterdir()).write()
        return target

    def _convert(self, convert: Callable[[Path, Path], None], target: Path) -> None:
        weights = self.fetch("*.json", "*.safetensors")
        log.info("Converting %s, once, into %s", self.name, target)
        partial = Path(f"{target}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        try:
            convert(weights, partial)
            partial.rename(target)
        except TonewrightError:
            raise
        except Exception as error:  # each reader of a cut or foreign file has errors of its own
            raise BadInput(
                f"Cannot convert the model in {weights} ({_cause(error)}). Check that it is a whole checkpoint of the "
                f"right kind, with safetensors weights, and that {target.parent} has room."
            ) from error
        finally:
            shutil.rmtree(partial, ignore_errors=True)

    def _download(self, patterns: list[str]) -> Path:
        log.info("Fetching %s: %s", self.name, ", ".join(patterns))
        try:
            download = resolve_name(_CLIENTS[self.hub])
            with redirect_stdout(sys.stderr) if self.hub == "modelscope" else nullcontext():  # its client prints
                return Path(download(self.name, revision=self.revision, allow_patterns=patterns)).absolute()
        except Exception as error:  # the hub clients raise a dozen unrelated types
            raise BackendDown(
                f"Cannot download {self.name} at revision {self.revision} ({_cause(error)}). "
                "Check the name, the network and the free disk space, or give a local folder as `model`."
            ) from error

    def _slug(self, *parts: str) -> str:
        digest = hashlib.sha256("\0".join([self.name, self.revision, *parts]).encode()).hexdigest()
        return f"{Path(self.name).name}-{digest[:12]}"


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            yield
    except OSError as error:
        raise BackendDown(
            f"Cannot use the model cache ({error}). Set TONEWRIGHT_CACHE to a writable folder."
        ) from error


def _discard(files: list[Path]) -> None:
    for file in filter(Path.exists, files):
        log.warning("%s is damaged, and will be downloaded again", file)
        file.resolve().unlink()
        file.unlink(missing_ok=True)


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {(str(error).strip().splitlines() or [''])[0]}".rstrip(":. ")
