"""The clips of a user's manifest, and a run over them. `check` and `calibrate` share it."""

import hashlib
import logging
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from tonewright.audio.clip import UnreadableAudio, decode
from tonewright.audio.signal import measure_signal
from tonewright.audio.user_files import read_audio
from tonewright.backends.base import Backend
from tonewright.backends.gateway import ModelGateway
from tonewright.errors import BackendDown, BadInput, BadOutput
from tonewright.files.paths import listed_path
from tonewright.files.table import TableRow, read_table
from tonewright.languages.registry import language_of
from tonewright.qc.checks.base import ClipSample
from tonewright.qc.verdict import Fault
from tonewright.schemas.base import suggest
from tonewright.schemas.labels import EMOTIONS, canonical
from tonewright.schemas.language import language_code
from tonewright.schemas.speakers import speaker_keys

log = logging.getLogger(__name__)
T = TypeVar("T")

_SECONDS_BETWEEN_NEWS = 15


@dataclass(frozen=True)
class ListedClip:
    """One row of the user's list: a file, and what is claimed of it."""

    manifest: Path
    line: int
    name: str
    language: str
    text: str | None
    emotion: str | None
    transcript: str | None
    speaker: str | None

    def sample(self) -> ClipSample | Fault:
        path = listed_path(self.manifest.parent, self.name)
        try:
            data = read_audio(path)
            clip = decode(data)
        except FileNotFoundError:
            return Fault("missing_file", f"{path} does not exist")
        except (UnreadableAudio, OSError) as error:
            return Fault("unreadable", f"cannot read {path}: {error}")
        claims = self.language, self.text, self.emotion, self.transcript
        return ClipSample(hashlib.sha256(data).hexdigest(), lambda: clip, measure_signal(clip), *claims)


def read_recordings(manifest: Path, language: str, any_emotion: bool = False) -> list[ListedClip]:
    """Every row is vetted before a model loads. `language` is for the rows that name none."""
    return [_recording(manifest, row, language, any_emotion) for row in read_table(manifest, required="audio")]


def run_over(
    recordings: list[ListedClip],
    backends: list[Backend],
    cost: float | None,
    work: Callable[[ModelGateway, ListedClip], T],
) -> Iterator[T]:
    """Each recording's result, in order, with as many in flight as the back ends take."""

    def attempt(recording: ListedClip) -> T:
        try:
            return work(gateway, recording)
        except BadOutput as error:
            raise BackendDown(f"{recording.manifest}, line {recording.line} could not be checked: {error}.") from None

    workers, last_news = max(backend.concurrency for backend in backends), time.monotonic()
    with closing(ModelGateway(backends, None, cost)) as gateway, ThreadPoolExecutor(workers) as pool:
        started: deque[Future[T]] = deque()
        try:
            for done in range(len(recordings)):
                started += [pool.submit(attempt, r) for r in recordings[done + len(started) : done + 4 * workers]]
                yield started.popleft().result()
                if time.monotonic() - last_news > _SECONDS_BETWEEN_NEWS:
                    log.info("Checked %d of %d clips", done + 1, len(recordings))
                    last_news = time.monotonic()
        except BaseException as error:
            gateway.stop(error)
            raise (gateway.stopped_by or error) from None


def _recording(manifest: Path, row: TableRow, default_language: str, any_emotion: bool) -> ListedClip:
    place, cells = f"{manifest}, line {row.line}", row.cells
    emotion = canonical(cells["emotion"]) if "emotion" in cells else None
    if emotion is not None and emotion not in EMOTIONS and not any_emotion:
        raise BadInput(f"{place}: unknown emotion '{cells['emotion']}'; {suggest(emotion, EMOTIONS)}")
    try:
        language = language_code(cells.get("language", default_language))
    except ValueError as error:
        raise BadInput(f"{place}: {error}.") from None
    text = cells.get("text")
    if "language" not in cells and text:
        language = language_of(text, language)  # or Whisper would translate it
    speaker = "+".join(sorted(speaker_keys(cells["speaker"]))) if "speaker" in cells else None
    return ListedClip(manifest, row.line, cells["audio"], language, text, emotion, cells.get("transcript"), speaker)
