"""Telling recordings apart by their sound."""

import io

import numpy as np
import pytest
import soundfile
from support.project import shared_data
from support.standin import tone, wav

from tonewright.audio.clip import decode
from tonewright.audio.fingerprint import SAME_RECORDING, fingerprint


def take(number):
    return decode((shared_data("ravdess") / f"03-01-01-01-01-0{number}-01.flac").read_bytes())


def alike(one, other):
    return np.corrcoef(fingerprint(one), fingerprint(other))[0, 1]


@pytest.mark.parametrize(("container", "rate", "gain"), [("MP3", 16_000, 1), ("WAV", 8_000, 1), ("FLAC", 44_100, 4)])
def test_a_copy_in_another_format_rate_or_level_is_the_same_recording(container, rate, gain):
    soundfile.write(file := io.BytesIO(), take(1).resampled(rate).samples * gain, rate, format=container)
    assert alike(take(1), decode(file.getvalue())) > SAME_RECORDING


def test_another_take_of_the_sentence_by_the_same_actor_is_not():
    assert alike(take(1), take(2)) < SAME_RECORDING


@pytest.mark.parametrize("samples", [tone("Hello."), np.zeros(100, np.int16), np.zeros(1, np.int16)])
def test_a_steady_tone_or_silence_has_no_fingerprint(samples):
    assert not fingerprint(decode(wav(samples))).any()
