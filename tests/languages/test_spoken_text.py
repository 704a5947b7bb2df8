"""A line is put into the words that a person would say, or refused where that is not clear."""

import pytest

from tonewright import api
from tonewright.languages.base import UnclearReading
from tonewright.languages.registry import ENGLISH, MANDARIN, language_for
from tonewright.qc.text.words import compare_words

ENGLISH_LINES = {
    "Please call 911 or text 988.": "Please call nine one one or text nine eight eight.",
    "Ring 116 123 or 555-0142.": "Ring one one six, one two three or five five five, zero one four two.",
    "I called 100 people.": "I called one hundred people.",
    "In 1987, the 1990s and my 20s": "In nineteen eighty-seven, the nineteen nineties and my twenties",
    "I have 2000 emails.": "I have two thousand emails.",
    "World War II, Henry VIII and an IV": "World War Two, Henry the Eighth and an I V",
    "It takes 3-5 days, 24/7.": "It takes three to five days, twenty-four seven.",
    "Add 1½ cups, or 3/4 of it.": "Add one and a half cups, or three quarters of it.",
    "I make $50k, and found a $20 bill.": "I make fifty thousand dollars, and found a twenty dollar bill.",
    "$5.50, $1 or £2.5 million": "five dollars and fifty cents, one dollar or two point five million pounds",
    "At 3:05, 4:00 or 7:15 p.m. today": "At three oh five, four o'clock or seven fifteen PM today",
    "Due Jan. 5, 2021 or the 21st": "Due January fifth, twenty twenty-one or the twenty-first",
    "A 5 km run at -5°C": "A five kilometer run at minus five degrees Celsius",
    "Dr. Lee of St. Louis lives on Oak Dr.": "Doctor Lee of Saint Louis lives on Oak Drive.",
    "Room 302 has B12 & CO2.": "Room three oh two has B twelve and C O two.",
    "I ’ m sorry , I do n't know .": "I'm sorry, I don't know.",
}
MANDARIN_LINES = {
    "快打120吧，等了120分钟。": "快打幺二零吧，等了一百二十分钟。",
    "我是90后，天天996。": "我是九零后，天天九九六。",
    "比赛最后是3-2，要3-5天。": "比赛最后是三比二，要三到五天。",
    "第2次在2楼吃了2碗饭": "第二次在二楼吃了两碗饭",
    "2024年2月2日下午2:05": "二零二四年二月二日下午两点零五分",
    "涨了１２.５％，花了¥2,500": "涨了百分之十二点五，花了两千五百元",
    "外面-5℃，只剩1/3": "外面零下五度，只剩三分之一",
    "打13800138000": "打幺三八零零幺三八零零零",
}


@pytest.mark.parametrize(
    ("code", "written", "said"),
    [("en", *pair) for pair in ENGLISH_LINES.items()] + [("zh", *pair) for pair in MANDARIN_LINES.items()],
)
def test_a_line_is_written_out_as_it_is_said_and_the_word_check_agrees(code, written, said):
    assert language_for(code).spoken_text(written) == said
    assert compare_words(written, said, code).errors == 0


@pytest.mark.parametrize(
    ("code", "line"), [("en", "Well… I’m OK , I guess — it’s a TV."), ("zh", "你还好吗？"), ("de", "Um 3 Uhr.")]
)
def test_a_line_with_nothing_to_write_out_is_unchanged(code, line):
    assert language_for(code).spoken_text(line) == line


@pytest.mark.parametrize(
    ("code", "line"),
    [("en", "It is due 3/4."), ("en", "Born on 03/04/2020."), ("en", "Meet me at 730."), ("zh", "3/15交稿。")],
)
def test_a_line_with_two_meanings_is_refused(code, line):
    with pytest.raises(UnclearReading):
        language_for(code).spoken_text(line)


def test_a_taught_name_is_respelled_as_a_whole_word_only():
    taught = {"Siobhan": "shiv-awn", "Al": "ahl", "曾": "增"}
    assert ENGLISH.spoken_text("Siobhan’s pal Al, not Alma", taught) == "shiv-awn's pal ahl, not Alma"
    assert MANDARIN.spoken_text("曾老师好", taught) == "增老师好"


@pytest.mark.parametrize("sound", ["", "ʃɪˈvɔːn", "<b>", "r2"])
def test_a_respelling_must_be_plain_letters(project, sound):
    project.spec |= {"pronunciations": {"Siobhan": sound}, "splits": {"train": {"size": 4}}}
    with pytest.raises(api.BadInput, match=r"pronunciations\.Siobhan"):
        api.plan(project.save())
