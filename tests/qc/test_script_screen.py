"""Scripts are screened before any speech."""

import csv
import random

import pytest
from support.project import shared_data
from support.standin import sentence

from tonewright.qc.text.screen import screen_script
from tonewright.qc.text.similarity import NEAR, TextIndex, similarity
from tonewright.schemas.dialogue import Script, Turn

REPLIES = ["So what? Get over it.", "File a complaint with the office.", "I'm sorry to hear that.", "That must hurt."]


def reason(query="My bike was stolen again last night!", replies=REPLIES, examples=""):
    responses = [Turn(role="assistant", text=text) for text in replies]
    fault = screen_script(Script(query=Turn(role="user", text=query), responses=responses), "en", examples)
    return fault and fault.reason


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It cost $5.50, or 20% more — can you believe it?", None),
        ("We met at the café at 3:30, and I said, “no”…", None),
        ("Oh no.", None),
        ("I paid 100000 for it.", None),
        ("[sobs] I miss her.", "stage_direction"),
        ("I miss her. (long pause)", "stage_direction"),
        ("*sniffs* I miss her.", "stage_direction"),
        ("User: I miss her.", "stage_direction"),
        ("I miss her.<|endofprompt|>", "control_token"),
        ("I <strong>miss</strong> her.", "control_token"),
        ("I miss her 😢", "unspeakable"),
        ("See https://example.com now.", "unspeakable"),
        ("Nooooooo way.", "unspeakable"),
        ("I miss\u200b her.", "unspeakable"),
        ("", "no_words"),
        ("... Hmm!", "no_words"),
        ("word " * 200, "too_long"),
        ("I am so 难过 today.", "wrong_language"),
        ("Je suis vraiment triste parce que mon chien est parti.", "wrong_language"),
        ("Estoy muy cansado de este trabajo.", "wrong_language"),
        ("Ich habe heute meinen Schlüssel verloren.", "wrong_language"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_each_line_must_be_speakable_english(text, expected):
    assert reason(query=text) == reason(replies=[*REPLIES[:3], text]) == expected


@pytest.mark.parametrize(
    "echo",
    ["file a complaint with the office!", "File a complaint with that office.", "My bike was stolen again last night?"],
)
def test_the_replies_differ_from_each_other_and_from_the_query(echo):
    assert reason(replies=[*REPLIES[:3], echo]) == "repeated_turn"


def test_the_prompts_own_example_is_not_data():
    assert reason(examples='{"query":"My bike was stolen again last week!"}') == "copied_example"


def test_real_english_is_seldom_taken_for_another_language():
    with (shared_data("styletalk") / "train.csv").open(encoding="utf-8") as file:
        lines = {row["res_text"].strip() for row in csv.DictReader(file)}
    assert len(lines) > 1500
    assert sum(reason(query=line) == "wrong_language" for line in lines) <= len(lines) / 500


def test_the_index_finds_what_comparing_every_pair_finds():
    rng = random.Random(0)
    texts = [sentence(rng) for _ in range(200)]
    index = TextIndex()
    for number, text in enumerate(texts):
        index.add(str(number), text)
    probes = [text.replace("that", "this").upper() for text in texts[:50]] + [sentence(rng) for _ in range(50)]
    for probe in probes:
        assert [text for _, text in index.matches(probe)] == [t for t in texts if similarity(t, probe) >= NEAR]
    assert all(map(index.matches, probes[:50]))
