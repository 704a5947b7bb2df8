"""Word, signal and emotion verdicts."""

import numpy as np
import pytest

from tonewright.audio.clip import Clip
from tonewright.audio.signal import measure_signal
from tonewright.qc.base import EmotionPrediction
from tonewright.qc.checks.emotion import emotion_verdict
from tonewright.qc.checks.signal import signal_faults
from tonewright.qc.checks.words import word_faults
from tonewright.qc.text.words import compare_words
from tonewright.schemas.spec import Thresholds

LONG = " ".join(f"{a}{b}" for a in ("ba", "do", "ki", "lu", "mo", "ne") for b in "bcdfgklmnp")
RATE = 16000


def word_reasons(script, transcript, language="en", **limits):
    found = compare_words(script, transcript, language)
    return [fault.reason for fault in word_faults(found, transcript, language, Thresholds(**limits))]


@pytest.mark.parametrize(
    ("script", "transcript", "rate"),
    [
        ("It’s OK, I can’t go.", "It is okay. I cannot go", 0),
        ("It cost $5.50 at 3:00 p.m.", "it cost five dollars and fifty cents at 3pm", 0),
        ("My neighbour's well-being", "my neighbor's wellbeing", 0),
        ("I go every day.", "I go everyday", 0),
        ("Take it (if you want).", "take it", 3 / 5),
        ("[sigh] I miss her.", "I miss her", 0),
        ("I miss her.", "", 1),
        ("Well... I see...", "Well, I see", 0),
        ("I do want it.", "I don't want it", 1 / 4),
        ("I miss her.", "(coughing) I miss *laughs* her. [Music] ♪", 0),
        ("I miss her.", "(rain falling on the roof)", 1),
        ("I miss her.", "I miss her (and I do not know what to say)", 8 / 3),
        ("This cough is bad.", "(cough) This cough is bad.", 0),
        ("Darn this old thing.", "D*** this old th***.", 2 / 4),
        ("Take it if you want.", "Take it (if you want).", 0),
        ("I really miss her.", "I *really* miss [her].", 0),
        ("[sobs] I miss her. (long pause) *sniffs* [sigh]", "I miss her.", 0),
        ("I miss her. (long pause)", "I miss her, long pause.", 2 / 3),
    ],
)
def test_both_sides_are_normalised_alike(script, transcript, rate):
    assert compare_words(script, transcript, "en").rate == rate


def test_the_limit_is_five_percent_inclusive():
    words = LONG.split()
    assert word_reasons(" ".join(words[:20]), " ".join(["wrong", *words[1:20]])) == []
    assert word_reasons(" ".join(words[:19]), " ".join(["wrong", *words[1:19]])) == ["error_rate"]


@pytest.mark.parametrize(
    ("transcript", "reason"),
    [
        ("worried older sister " + LONG, "inserted_words"),
        (LONG.replace("kib kic", "kib kic kib kic"), "inserted_words"),
        (LONG + " thanks everyone", "inserted_words"),
        (LONG.rsplit(" ", 3)[0], "dropped_words"),
    ],
    ids=["spoken instruction", "repeat", "babble", "lost ending"],
)
def test_a_run_of_words_fails_within_the_rate_limit(transcript, reason):
    assert compare_words(LONG, transcript, "en").rate <= 0.05
    assert word_reasons(LONG, transcript) == word_reasons(LONG, transcript, allowed_errors=9) == [reason]


def sound(seconds, level=0.3):
    return level * np.sin(np.arange(int(seconds * RATE)) * 0.1)


@pytest.mark.parametrize(
    ("parts", "reasons"),
    [
        ([np.zeros(4000), sound(2), np.zeros(8000)], []),
        ([np.zeros(2 * RATE)], ["silent"]),
        ([np.full(2 * RATE, 0.4)], ["silent"]),
        ([sound(2, 0.0005)], ["silent"]),
        ([np.zeros(RATE), sound(0.02), np.zeros(RATE)], ["silent"]),
        ([sound(1 / RATE)], ["silent"]),
        ([sound(2, 3).clip(-1, 1)], ["clipped"]),
        ([np.zeros(2 * RATE), sound(2)], ["long_silence"]),
        ([sound(1), np.zeros(2 * RATE), sound(1)], ["long_silence"]),
        ([sound(2), np.zeros(2 * RATE)], ["long_silence"]),
        ([sound(0.4)], ["too_fast"]),
        ([sound(9)], ["too_slow"]),
    ],
)
def test_the_signal_of_six_words(parts, reasons):
    signal = measure_signal(Clip(np.concatenate(parts).astype(np.float32), RATE))
    assert [fault.reason for fault in signal_faults(signal, 6, Thresholds())] == reasons


@pytest.mark.parametrize(
    ("asked", "heard", "verified", "passes"),
    [
        ("sad", "sad", True, True),
        ("sad", "neutral", False, False),
        ("neutral", None, False, False),
        ("fearful", "sad", None, True),
        ("comforting", "neutral", None, True),
        ("sorry", "sad", None, True),
        ("comforting", "angry", False, False),
        ("sorry", "happy", False, False),
        (None, "angry", None, True),
    ],
)
def test_a_label_is_verified_only_if_it_was_heard(asked, heard, verified, passes):
    result = EmotionPrediction(
        emotion=heard, confidence=0.7, scores=dict.fromkeys(["neutral", "happy", "sad", "angry"], 0.25)
    )
    found, faults = emotion_verdict(asked, result, Thresholds())
    assert (found, not faults) == (verified, passes)


def test_a_faint_emotion_can_be_refused():
    heard = EmotionPrediction(emotion="sad", confidence=0.4, scores={"sad": 0.4})
    assert emotion_verdict("sad", heard, Thresholds(min_emotion_confidence=0.5))[1][0].reason == "weak_emotion"
