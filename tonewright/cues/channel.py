"""Pass a clip through a simulated room, a telephone line or a lossy codec."""

import io
import random
from typing import Any

import numpy as np
import scipy  # it loads each subpackage on first use
import soundfile

from tonewright.audio.clip import Clip, Samples
from tonewright.audio.cutting import faded
from tonewright.audio.loudness import gain_to, limited_gain, lufs
from tonewright.cues.edit import Edit
from tonewright.schemas.cues import Channel

VERSION = 1  # part of journal keys and fingerprints: raise it when a seed gives other samples

_PEAK = 0.5  # of what a codec is given, so that a quiet clip is coded like a loud one
_PHONE_RATE, _CODEC_RATE = 8_000, 16_000
_FIRST_REFLECTION, _TREBLE_HERTZ, _TREBLE_DECAY = 0.005, 2_000, 0.6  # walls and air absorb treble sooner
# Each codec's container, subtype, and range of libsndfile's compression level. Opus's is 20 to 8 kbit/s.
_CODECS = {"opus": ("OGG", "OPUS", 0.944, 0.992), "mp3": ("MP3", "MPEG_LAYER_III", 0.8, 0.95)}


def through_channel(clip: Clip, channel: Channel, seed: int) -> tuple[Clip, Edit]:
    """Apply one channel, drawn from `seed`. The clip keeps its length, sample rate and loudness."""
    arguments, before = _draw_arguments(channel, random.Random(seed)), lufs(clip)
    degraded = _degraded(clip, arguments)
    gain, gain_db = gain_to(degraded, before)
    result = Clip(degraded.samples * gain, clip.rate)
    measured = {"lufs": round(lufs(result), 2), "lufs_before": round(before, 2)}
    return result, Edit(name="channel", arguments=arguments | {"gain_db": gain_db}, measured=measured)


def replay_channel(clip: Clip, arguments: dict[str, Any]) -> Clip:
    """Apply the `arguments` of a stored `channel` step to the clip that the step was given."""
    degraded = _degraded(clip, arguments)
    return Clip(degraded.samples * limited_gain(degraded, arguments["gain_db"]), clip.rate)


def _draw_arguments(channel: Channel, rng: random.Random) -> dict[str, Any]:
    if channel == "room":
        rt60, direct_db = round(rng.uniform(0.2, 0.7), 2), round(rng.uniform(0, 10), 1)
        return {"label": channel, "rt60": rt60, "direct_db": direct_db, "seed": rng.getrandbits(31)}
    if channel == "phone":
        return {"label": channel, "low_hertz": 300, "high_hertz": 3400}
    codec = rng.choice(sorted(_CODECS))
    return {"label": channel, "codec": codec, "compression": round(rng.uniform(*_CODECS[codec][2:]), 3)}


def _degraded(clip: Clip, arguments: dict[str, Any]) -> Clip:
    if arguments["label"] == "room":
        response = _room_response(clip.rate, arguments["rt60"], arguments["direct_db"], arguments["seed"])
        samples = scipy.signal.fftconvolve(clip.samples, response)
    elif arguments["label"] == "phone":
        band = scipy.signal.butter(
            6, (arguments["low_hertz"], arguments["high_hertz"]), "bandpass", fs=_PHONE_RATE, output="sos"
        )
        line = Clip(scipy.signal.sosfilt(band, clip.resampled(_PHONE_RATE).samples).astype(np.float32), _PHONE_RATE)
        samples = _coded(line, format="WAV", subtype="ULAW").resampled(clip.rate).samples
    else:
        container, subtype, *_ = _CODECS[arguments["codec"]]
        options = {"format": container, "subtype": subtype, "compression_level": arguments["compression"]}
        samples = _coded(clip.resampled(_CODEC_RATE), **options).resampled(clip.rate).samples
    samples = np.pad(samples, (0, max(0, len(clip.samples) - len(samples))))[: len(clip.samples)]
    return faded(Clip(samples.astype(np.float32), clip.rate), 0.002, 0.01)


def _room_response(rate: int, rt60: float, direct_db: float, seed: int) -> Samples:
    """The direct sound, then decaying noise that is `direct_db` weaker: Polack's statistical model of a room."""
    seconds = np.arange(round(rt60 * rate)) / rate
    noise = np.random.RandomState(seed).standard_normal(len(seconds))  # NumPy never changes this generator's stream
    bass = scipy.signal.sosfilt(scipy.signal.butter(1, min(_TREBLE_HERTZ, rate / 4), fs=rate, output="sos"), noise)
    tail = bass * 1e-3 ** (seconds / rt60) + (noise - bass) * 1e-3 ** (seconds / (rt60 * _TREBLE_DECAY))
    tail[seconds < _FIRST_REFLECTION] = 0
    response = tail * 10 ** (-direct_db / 20) / np.linalg.norm(tail)
    response[0] = 1
    return np.asarray(response, np.float32)


def _coded(clip: Clip, **options: Any) -> Clip:
    """Encode a clip and decode it again."""
    buffer, gain = io.BytesIO(), _PEAK / (float(np.abs(clip.samples).max()) + 1e-9)
    soundfile.write(buffer, clip.samples * np.float32(gain), clip.rate, **options)
    return Clip(*soundfile.read(io.BytesIO(buffer.getvalue()), dtype="float32"))
