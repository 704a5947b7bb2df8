"""A line or a word spoken twice, with a recogniser that writes it once."""

import numpy as np
import pytest

from tonewright.audio.mel import RATE
from tonewright.qc.asr.repeats import with_doubled_words, with_repeats

LINE = "I think it might rain later."


def speech(first, pause, second):
    def tone(seconds):
        return 0.3 * np.sin(np.arange(int(seconds * RATE)) * 0.1)

    return np.concatenate([tone(first), np.zeros(int(pause * RATE)), tone(second)]).astype(np.float32)


class Recogniser:
    def __init__(self, *transcripts):
        self.transcripts, self.seconds = iter(transcripts), []

    def __call__(self, samples):
        self.seconds.append(len(samples) / RATE)
        return next(self.transcripts)


@pytest.mark.parametrize(
    ("line", "again"), [(LINE, "i think it may rain later"), ("他们把会议改到明天了。", "他们把会意改到明天了")]
)
def test_halves_that_each_hold_the_line_are_both_written_down(line, again):
    hear = Recogniser(line, again)
    assert with_repeats(speech(2, 0.2, 2.3), line, hear) == f"{line} {again}"
    assert 2 <= hear.seconds[0] <= 2.2
    assert sum(hear.seconds) == pytest.approx(4.5)


@pytest.mark.parametrize(
    "halves",
    [["I think it"], [LINE, "Thank you."], [LINE, ""], [LINE, "If you think this might be right, try a train later."]],
    ids=["slow", "cough", "noise", "the same letters"],
)
def test_a_line_spoken_once_keeps_its_transcript(halves):
    hear = Recogniser(*halves)
    assert with_repeats(speech(2, 0.2, 2), LINE, hear) == LINE
    assert len(hear.seconds) == len(halves)


@pytest.mark.parametrize(
    ("samples", "transcript"),
    [
        (speech(0.8, 0.2, 0.8), LINE),
        (speech(2, 0, 2), LINE),
        (speech(0.5, 0.3, 3.5), LINE),
        (speech(2, 0.2, 2), ""),
        (speech(1, 0.3, 1), "Thank you."),
        (speech(0, 3, 0), LINE),
        (speech(0.001, 0, 0), LINE),
        (speech(0, 0, 0), LINE),
    ],
    ids=["usual pace", "no pause", "early pause", "no words", "a stock phrase", "silence", "a click", "empty"],
)
def test_other_clips_are_not_heard_again(samples, transcript):
    hear = Recogniser()
    assert with_repeats(samples, transcript, hear) == transcript
    assert hear.seconds == []


@pytest.mark.parametrize(
    ("written", "margin", "expected"),
    [
        ("Ġgo Ġto Ġbed", 2, "Ġgo Ġto Ġto Ġbed"),
        ("Ġgo Ġto Ġbed", 8, "Ġgo Ġto Ġbed"),
        ("Ġgo Ġto Ġtown", 2, "Ġgo Ġto Ġtown"),
        ("Ġgo Ġto .", 2, "Ġgo Ġto ."),
    ],
    ids=["nearly written", "unlikely", "the next word starts alike", "punctuation"],
)
def test_a_word_that_whisper_nearly_wrote_twice_is_put_back(written, margin, expected):
    tokens = written.split()
    logits = 20 * np.eye(3, dtype=np.float32)
    logits[2, 1] = 20 - margin
    assert with_doubled_words(tokens, logits, {token: at for at, token in enumerate(tokens)}) == expected.split()
