"""A stand-in whose words survive stretching and mixing: each line it speaks gets a pitch of its own."""

import io
import json

import numpy as np
import soundfile

from support.standin import Raw, StandIn, tone
from tonewright.backends.base import Identity
from tonewright.qc.base import SpeakerEncoder
from tonewright.schemas.settings import BackendSettings

_LOWEST, _STEP = 300, 12


class PitchedStandIn(StandIn):
    def __init__(self):
        super().__init__()
        self.heard_seconds = []
        self._lines = []
        self.on_speech = self._pitched

    def _pitched(self, request):
        with self._lock:
            if request["input"] not in self._lines:
                self._lines.append(request["input"])
        words = request["input"]
        return tone(words, 0.3 * len(words.split()), _LOWEST + _STEP * self._lines.index(words))

    def _transcription(self, body):
        samples, rate = soundfile.read(io.BytesIO(body[body.index(b"RIFF") :]))
        self.heard_seconds.append(round(len(samples) / rate, 4))
        hertz = np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples)
        words = self._lines[round((hertz - _LOWEST) / _STEP)]
        return Raw(200, json.dumps({"text": self.on_transcription(words) or words}).encode())


class PitchEncoder(SpeakerEncoder):
    """A speaker is a pitch, to the nearest 100 Hz."""

    Settings, identity, same_person = BackendSettings, Identity("pitch"), 0.95

    def embed(self, clip):
        return np.eye(41)[round(np.abs(np.fft.rfft(clip.samples)).argmax() / clip.duration / 100)]


def sound_bank(folder, **clips_by_class):
    """Bursts of noise, each its own."""
    for label, count in clips_by_class.items():
        (folder / label).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            noise = np.random.default_rng([number, *label.encode()]).uniform(-0.3, 0.3, 6000)
            soundfile.write(folder / label / f"{number}.wav", noise, 8000)
    return folder
