"""What the audit finds of repeated user turns and recordings."""

import io

import pytest
import soundfile
from support.crafted import Crafted
from support.project import shared_data

from tonewright import api
from tonewright.audio.clip import decode
from tonewright.schemas.dialogue import Step, Turn
from tonewright.schemas.spec import MAX_SIMILARITY

LINE = "My sister moved abroad last week."


def pairs(findings, kind="text"):
    return [
        (one["splits"], one["pairs"], one["held_out"]) for one in findings if one["kind"] == kind and "pairs" in one
    ]


@pytest.mark.parametrize(
    ("earlier", "language", "leaks"),
    [
        (LINE, "en", True),
        ("I lost my job.", "en", True),
        ("Yes, thank you so much.", "en", False),
        ("好的，谢谢你。", "zh", False),
    ],
)
def test_earlier_turns_are_compared_unless_they_are_stock_phrases(tmp_path, earlier, language, leaks):
    made = Crafted(tmp_path)
    for id, split, query in (("a", "train", "The bus never came."), ("b", "test", "We paid off the house.")):
        made.add(id, split, made.user(query), history=[made.user(earlier), made.reply()], language=language)
    found = [sorted(pair) for _, found, leak in pairs(api.audit(made.save())["overlap"]) if leak for pair in found]
    assert found == ([["a", "b"]] if leaks else [])


def test_a_query_in_two_datasets_splits_of_one_name_is_stated_and_is_no_leak(tmp_path):
    ours, theirs = Crafted(tmp_path / "ours"), Crafted(tmp_path / "theirs")
    ours.add("a", query=ours.user(LINE))
    theirs.add("b", query=theirs.user(LINE))
    audit = api.audit(ours.save(), against=theirs.save())
    assert (audit["ok"], pairs(audit["overlap"])) == (True, [(["train", "other:train"], [["a", "b"]], False)])


def test_a_repeat_within_a_split_is_stated_unless_the_rows_are_one_group(tmp_path):
    made = Crafted(tmp_path)
    for id, group in (("a", "one"), ("b", "one"), ("c", "two")):
        made.add(id, query=made.user(LINE), group=group)
    audit = api.audit(made.save())
    assert (audit["ok"], pairs(audit["duplicates"])) == (True, [(["train", "train"], [["a", "c"]], False)])


@pytest.mark.models
@pytest.mark.parametrize(
    ("language", "line", "paraphrase", "other"),
    [
        (
            "en",
            "My dog died last night and I can't stop crying.",
            "I can't stop crying because my dog passed away yesterday evening.",
            "My dog chewed through my new shoes.",
        ),
        (
            "zh",
            "我被医学院录取了，简直不敢相信。",
            "真是难以置信，我居然考上医学院了。",
            "我复习了一个月，化学还是不及格。",
        ),
    ],
)
def test_a_paraphrase_in_another_split_is_a_leak_and_another_story_is_not(tmp_path, language, line, paraphrase, other):
    made = Crafted(tmp_path)
    for id, split, text in (("a", "train", line), ("b", "test", paraphrase), ("c", "test", other)):
        made.add(id, split, made.user(text), language=language)
    assert pairs(api.audit(made.save())["overlap"]) == []
    made.max_similarity = MAX_SIMILARITY
    audit = api.audit(made.save())
    (finding,) = [one for one in audit["overlap"] if "pairs" in one]
    assert (audit["ok"], sorted(finding["samples"])) == (False, ["a", "b"])
    assert "tonewright drop" in finding["remedy"]


def test_one_recording_in_two_splits_or_under_two_speakers_is_found_by_its_sound(tmp_path):
    made, folder = Crafted(tmp_path), shared_data("ravdess")
    first, second = (decode((folder / f"03-01-01-01-01-0{take}-01.flac").read_bytes()) for take in (1, 2))
    soundfile.write(mp3 := io.BytesIO(), first.samples, first.rate, format="MP3")
    imported = Step(stage="import", target="query", generator="s", outcome="passed", code_version="0", params="{}")
    rows = [("a", "train", first), ("b", "train", first.resampled(8_000)), ("c", "test", decode(mp3.getvalue()))]
    for id, split, clip in [*rows, ("d", "test", second)]:
        made.add(id, split, Turn(role="user", text=id, voice=id, sha256=made.clips.put(clip.encode())))
        made.rows[-1] = made.rows[-1].model_copy(update={"provenance": [imported]})
    audit = api.audit(made.save())
    ((_, found, leak),) = pairs(audit["overlap"], "audio")
    assert (sorted(map(sorted, found)), leak) == ([["a", "c"], ["b", "c"]], True)
    assert pairs(audit["duplicates"], "audio") == [(["train", "train"], [["a", "b"]], False)]
