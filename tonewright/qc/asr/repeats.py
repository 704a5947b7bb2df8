"""Find a line or a word that was spoken twice. Whisper often writes it down once, which would pass the clip."""

import re
from collections.abc import Callable, Mapping, Sequence
from difflib import SequenceMatcher

import numpy as np

from tonewright.audio.clip import Clip, Samples
from tonewright.audio.levels import active_frames, frame_levels, frame_size
from tonewright.audio.mel import RATE

# English and Mandarin both run at about 15 UTF-8 bytes a second, so a transcript of half the speech falls below this.
_SPARSE_BYTES_A_SECOND = 12
_PAUSE_FRAMES, _PAUSE_DB = 3, 15
_ALIKE = 0.75
_INVENTED_BYTES = len("thankyou")  # Whisper hears such phrases in a cough, so finding one twice proves nothing
# How far, in log probability, a repeat may trail the token that Whisper chose. After a word that was said once it
# nearly always trails by more than 7.
_REPEAT_MARGIN = 5.0
_SPACE = "Ġ"  # in Whisper's tokens


def with_doubled_words(tokens: Sequence[str], logits: Sequence[Samples], ids: Mapping[str, int]) -> list[str]:
    """Put back a word that Whisper came close to writing twice. `logits[n]` are those that it chose token n from."""
    result: list[str] = []
    for at, token in enumerate(tokens):
        word = tokens[at - 1] if at else ""
        is_whole = word.startswith(_SPACE) and token.startswith(_SPACE) and re.fullmatch("[A-Za-z]+", word[1:])
        if is_whole and not token.lower().startswith(word.lower()) and at < len(logits):
            again = max(logits[at][ids[one]] for one in (word, _SPACE + word[1:].lower()) if one in ids)
            result += [word] * bool(logits[at][ids[token]] - again < _REPEAT_MARGIN)
        result.append(token)
    return result


def with_repeats(samples: Samples, transcript: str, hear: Callable[[Samples], str]) -> str:
    """The transcripts of the two halves if each is nearly `transcript`, and otherwise that one."""
    line = _letters(transcript)
    if len(line.encode()) <= _INVENTED_BYTES or (cut := _middle_pause(Clip(samples, RATE), transcript)) is None:
        return transcript
    halves = []
    for half in (samples[:cut], samples[cut:]):
        halves.append(hear(half))
        if SequenceMatcher(None, _letters(halves[-1]), line, autojunk=False).ratio() < _ALIKE:
            return transcript
    return " ".join(halves)


def _middle_pause(clip: Clip, transcript: str) -> int | None:
    """Where to cut, if the speech is long for its transcript and has a pause in its middle fifth."""
    if not len(clip.samples):
        return None
    levels, size = frame_levels(clip), frame_size(clip)
    first, last = active_frames(levels)[[0, -1]]
    span = last - first
    if len(transcript.encode()) >= _SPARSE_BYTES_A_SECOND * span * size / RATE:
        return None
    start = first + 2 * span // 5
    middle = np.convolve(levels, np.ones(_PAUSE_FRAMES) / _PAUSE_FRAMES, "same")[start : last - 2 * span // 5]
    return int(start + middle.argmin()) * size if middle.min() < levels.max() - _PAUSE_DB else None


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
