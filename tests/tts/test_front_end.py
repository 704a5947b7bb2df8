"""Hums, homographs and polyphones, and the journal keys of the lines that have them."""

import pytest

from tonewright.languages.base import UnclearReading
from tonewright.tts.base import Line
from tonewright.tts.kokoro.engine import Kokoro, KokoroSettings
from tonewright.tts.phonemes_en import phonemes
from tonewright.tts.phonemes_zh import mandarin_phonemes


@pytest.mark.parametrize("hum", ["Mm-hmm", "Mhm", "Hm", "hmmm", "Mmm", "Shh", "mm-mm"])
def test_a_hum_is_not_spelled_out(hum):
    symbols = phonemes(f"{hum}, I know.")
    assert "ɛ" not in symbols
    assert symbols.endswith(f", {phonemes('I know.')}")


@pytest.mark.parametrize(
    ("line", "sound"),
    [
        ("I read your letter last night.", "ɹˈɛd"),
        ("She read it.", "ɹˈɛd"),
        ("I read every night.", "ɹˈid"),
        ("Did you read it yesterday?", "ɹˈid"),
        ("It is an amazing read.", "ɹˈid"),
        ("Close the door.", "klˈOz"),
        ("We aren't close.", "klˈOs"),
        ("Don't tear it.", "tˈɛɹ"),
        ("I need to wind down.", "wˈInd"),
        ("I feel content.", "tˈɛnt"),
        ("My Plan A failed.", "plˈæn ˈA"),
        ("He is in the ICU.", "sˈi jˈu"),
        ("It is seven AM now.", "ˈA ˈɛm"),
    ],
)
def test_a_homograph_is_read_by_its_context(line, sound):
    assert sound in phonemes(line)


def test_a_tense_that_nothing_shows_is_refused():
    with pytest.raises(UnclearReading):
        phonemes("They read poems.")


@pytest.mark.parametrize(
    ("line", "sound"),
    [
        ("你得好好休息。", "tei↓"),
        ("你做得很好。", "tɤ "),
        ("他得了奖。", "tɤ↗"),
        ("他还没还钱。", "xai↗ mei↗ xwa↗n"),
        ("我还不清楚。", "xai↗"),
        ("我睡不着觉。", "ꭧau↗ ʨjau↘"),
        ("她开心地笑了。", "tɤ"),
        ("他坐在地上。", "ti↘"),
        ("时间很长。", "ꭧʰa↗ŋ"),
    ],
)
def test_a_polyphone_is_read_by_its_context(line, sound):
    assert sound in mandarin_phonemes(line)


@pytest.mark.parametrize(
    ("text", "language", "is_corrected"),
    [
        ("I live here, and I’m fine...", "en", False),
        ("I have read it.", "en", False),
        ("她说：“我的deadline到了，好吗？”", "zh", False),
        ("Hm, I see.", "en", True),
        ("She read it.", "en", True),
        ("你得休息。", "zh", True),
    ],
)
def test_only_a_corrected_line_adds_its_phonemes_to_the_journal_key(text, language, is_corrected):
    engine = Kokoro("kokoro", KokoroSettings(kind="kokoro"))
    assert bool(engine.corrected_phonemes(Line(text, language, "alder", None, 1, 0))) is is_corrected
