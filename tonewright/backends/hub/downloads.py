"""Where a model comes from: the default models' pinned commits, their download, and their cached conversions."""

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Literal

from filelock import FileLock
from huggingface_hub.errors import RevisionNotFoundError
from platformdirs import user_cache_path

from tonewright.backends.activity import announce
from tonewright.backends.hub import hugging_face
from tonewright.backends.hub.checksums import verified_folder, write_record
from tonewright.errors import BackendDown, BadInput, TonewrightError

Hub = Literal["huggingface", "modelscope"]

EMOTION2VEC = "emotion2vec/emotion2vec_plus_large"
KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
MINILM = "Xenova/all-MiniLM-L6-v2"
MINILM_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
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
    MINILM: ("751bff37182d3f1213fa05d7196b954e230abad9", "Apache-2.0"),
    MINILM_MULTILINGUAL: ("e8f8c211226b894fcb81acc59f3b34ba3efd5f42", "Apache-2.0"),
    PIPER: ("787e2bde51f316fdd6727dbe37b765f37c766413", "MIT; see each voice's model card for its recordings"),
    SENSEVOICE: ("3847d57b6bdf2dd8875cb1508d2af43d80a16bf7", "FunASR Model License"),
    SMOLLM2: ("31b70e2e869a7173562077fd711b654946d38674", "Apache-2.0"),
    SMOLLM3: ("fcdab600285a1a9288ed2b08a38e2499bb9cca79", "Apache-2.0"),
    WHISPER_BASE: ("e37978b90ca9030d5170a5c07aadb050351a65bb", "Apache-2.0"),
    WHISPER_SMALL: ("973afd24965f72e36ca33b3055d56a652f456b4d", "Apache-2.0"),
}


def pinned_revision(repo: str) -> str:
    """The commit of a default model, or the main branch of any other."""
    return _PINNED[repo][0] if repo in _PINNED else "main"


def known_licence(repo: str) -> str | None:
    return _PINNED[repo][1] if repo in _PINNED else None


def cache_dir() -> Path:
    """Tonewright's own cache folder. Downloads go to the hub client's."""
    return Path(os.environ.get("TONEWRIGHT_CACHE") or user_cache_path("tonewright"))


@dataclass(frozen=True)
class ModelSource:
    """A hub's repository at a revision, or a local folder."""

    name: str
    revision: str
    hub: Hub = "huggingface"

    @property
    def is_unpinned(self) -> bool:
        """Whether the revision is a branch or tag on Hugging Face, which may come to name other weights."""
        on_hub = self.hub == "huggingface" and not Path(self.name).is_absolute()
        return on_hub and not re.fullmatch("[0-9a-f]{40}", self.revision)

    @cached_property
    def commit(self) -> str:
        """The revision to load. A branch or tag is resolved once, so that all files come from one commit."""
        with self._download_errors():
            return (self.is_unpinned and hugging_face.resolve(self.name, self.revision, ask_hub=True)) or self.revision

    def fetch(self, *patterns: str) -> Path:
        """Return the folder that holds the files matching `patterns`, downloading those that are not cached."""
        if Path(self.name).is_absolute():
            return Path(self.name)
        with self._download_errors():
            if self.hub == "huggingface":
                return hugging_face.download(self.name, self.commit, list(patterns))
            # ModelScope's client always goes online, so our record of the folder lets a cached model work offline.
            with self._cache_entry("fetched", *patterns) as (_, record):
                if not (folder := verified_folder(record)):
                    download = resolve_name("modelscope.hub.snapshot_download:snapshot_download")
                    # The inner handler keeps a network error, which is an OSError, from being blamed on our cache.
                    with announce(f"Downloading {self.name}"), self._download_errors(), redirect_stdout(sys.stderr):
                        folder = Path(download(self.name, revision=self.revision, allow_patterns=list(patterns)))
                    write_record(record, folder, [file for pattern in patterns for file in folder.glob(pattern)])
                return folder

    def converted(
        self, label: str, convert: Callable[[Path, Path], None], files: Sequence[str] = ("*.json", "*.safetensors")
    ) -> Path:
        """Return the output folder of `convert(weights folder, output folder)`, which runs only the first time."""
        with self._cache_entry("converted", label) as (target, record):
            if verified_folder(record, target):
                return target
            weights = self.fetch(*files)
            record.unlink(missing_ok=True)  # it is written last, so a folder without one is unfinished
            shutil.rmtree(target, ignore_errors=True)
            target.mkdir()
            try:
                with announce(f"Converting {self.name} (first use only)"):
                    convert(weights, target)
                    write_record(record, target, target.iterdir())
            except TonewrightError:
                raise
            except Exception as error:  # each reader of a cut or foreign file has errors of its own
                raise BadInput(
                    f"Cannot convert the model in {weights} ({cause(error)}). Check that it is a whole checkpoint of "
                    f"the right kind, with {' and '.join(files)}, and that {target.parent} has room."
                ) from error
            finally:
                if not record.exists():
                    shutil.rmtree(target, ignore_errors=True)
        return target

    @contextmanager
    def _cache_entry(self, kind: str, *parts: str) -> Iterator[tuple[Path, Path]]:
        """Lock an entry of our cache against other processes, and yield its folder and its record of checksums."""
        digest = hashlib.sha256("\0".join([self.name, self.commit, *parts]).encode()).hexdigest()
        entry = cache_dir() / kind / f"{Path(self.name).name}-{digest[:12]}"
        try:
            with announce(f"Preparing {self.name}"), FileLock(f"{entry}.lock"):
                yield entry, Path(f"{entry}.seal")
        except OSError as error:
            message = f"Cannot use the model cache ({error}). Set TONEWRIGHT_CACHE to a writable folder."
            raise BackendDown(message) from error

    @contextmanager
    def _download_errors(self) -> Iterator[None]:
        try:
            yield
        except TonewrightError:
            raise
        except RevisionNotFoundError as error:
            raise BackendDown(
                f"The hub has no revision {self.revision} of {self.name}. In the spec, set `model: {self.name}` "
                "and a `revision` that the hub has, such as `main`, or give a local folder as `model`."
            ) from error
        except Exception as error:  # the hub clients raise a dozen unrelated types
            raise BackendDown(
                f"Cannot download {self.name} at revision {self.revision} ({cause(error)}). "
                "Check the name, the network and the free disk space, or give a local folder as `model`."
            ) from error


def cause(error: Exception) -> str:
    """A library's error as one short line, to quote in a message."""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}".rstrip(":. ")
