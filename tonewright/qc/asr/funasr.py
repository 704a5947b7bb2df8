"""`kind: funasr` for ASR: SenseVoice or Paraformer, in this process."""

import re

from tonewright.audio.clip import Clip
from tonewright.audio.windows import windows
from tonewright.errors import BadInput
from tonewright.qc.base import Transcriber, Transcript
from tonewright.qc.funasr.backend import FunASRBackend
from tonewright.qc.funasr.tags import LANGUAGES, split_tags

_SPACE_IN_CHINESE = re.compile(r"(?<=[\u3400-\u9fff]) (?=[\u3400-\u9fff])")


class FunASRTranscriber(FunASRBackend, Transcriber):
    """Transcribes with SenseVoice or Paraformer, in this process."""

    architectures = ("SenseVoice", "Paraformer")

    def transcribe(self, clip: Clip, language: str, quick: bool = False) -> Transcript:
        options = {}
        if "SenseVoice" in self.model.architecture:
            if language not in LANGUAGES:  # the library would guess one
                known = ", ".join(LANGUAGES)
                raise BadInput(f"SenseVoice knows {known}, but not '{language}'. Use `kind: whisper` as `qc.asr`.")
            options = {"language": language}
        text, tags = split_tags(" ".join(self.run(piece, **options).get("text", "") for piece in windows(clip)))
        return Transcript(transcript=_SPACE_IN_CHINESE.sub("", text), tags=tags)
