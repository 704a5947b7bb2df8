"""When the short window's transcript is not trusted. Which clips loop depends on the CPU, so tokens stand in here."""

import pytest

from tonewright.qc.asr.whisper import _needs_full_window


@pytest.mark.parametrize(
    ("tokens", "seconds", "needed"),
    [
        ("<|0.00|> Hello <|4.00|>", 3.8, False),
        ("<|0.00|> Hi <|1.00|>", 0.4, False),
        ("<|0.00|> Hello <|2.00|> <|2.00|> Hello <|4.00|>", 3.8, False),
        ("<|0.00|> Hello <|4.00|> <|6.00|> Hello <|10.00|>", 3.5, True),
        ("<|0.00|> Hello <|3.20|> <|3.20|> Hello <|4.20|>", 3.47, True),
        ("<|0.00|> Hello <|2.00|> <|2.00|>", 3.8, True),
    ],
    ids=["rounded end", "one short word", "said twice", "loop past the end", "loop at the end", "unfinished"],
)
def test_a_looping_or_unfinished_transcript_needs_the_full_window(tokens, seconds, needed):
    assert _needs_full_window(tokens.split(), seconds) is needed
