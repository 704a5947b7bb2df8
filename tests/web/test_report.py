"""The report's figures against counts made by hand, its bounds, and its errors."""

import html
import json
import re
import shutil

import pytest
from support.project import run
from support.specimens import Specimens, every_kind, listened, step, transcribed

from tonewright import api
from tonewright.schemas.dialogue import Turn
from tonewright.web.report import players, subsample
from tonewright.web.report.cards import differences
from tonewright.web.report.histogram import histogram, round_edges
from tonewright.web.report.page import write_report


def text_of(folder):
    """What a reader sees, on one line."""
    page = re.sub(r"(?s)<(style|script)>.*?</\1>", "", write_report(folder).read_text())
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


@pytest.fixture(scope="module")
def counted(tmp_path_factory):
    made = Specimens(tmp_path_factory.mktemp("counted"))

    def query(emotion, heard, witness, verified=True):
        return made.turn(
            "user", emotion=emotion, heard_emotion=heard, witness_emotion=witness, emotion_verified=verified
        )

    # A long line fails twice and is rejected. Its rewording, which carries those steps along, passes.
    long = [transcribed("query", 30, 3), listened("emotion", "query", "sad", "sad"), transcribed("query", 30, 6, 2)]
    made.add(made.turn("user", emotion="sad"), steps=long, slot=50, reason="error_rate", detail="6 errors")
    short = [transcribed("query", 4, 0), listened("emotion", "query", "sad", "sad")]
    made.add(query("sad", "sad", "sad"), steps=[*long, *short, listened("witness", "query", "sad", "sad")], slot=50)
    retaken = [listened("emotion", "query", "happy", "angry"), listened("emotion", "query", "happy", "happy", 2)]
    made.add(query("happy", "happy", "angry"), steps=[transcribed("query", 8, 0), *retaken])
    unsure = [listened("emotion", "query", "angry", "angry"), listened("witness", "query", "angry", None)]
    made.add(query("angry", "angry", None), split="test", steps=unsure)
    unknown = [listened("emotion", "query", "fearful", "sad")]
    made.add(query("fearful", "sad", "sad", None), split="test", steps=unknown)
    for reason in ("duplicate", "duplicate", "a_new_reason"):
        made.add(Turn(role="user", text="Again.", emotion="happy"), reason=reason, detail="")
    return text_of(made.publish(held_out=["llm", "tts"]))


def test_the_funnel_accounts_for_every_draft(counted):
    assert (
        "Planned 4 Drafted 8 Script passed 6 −2 duplicate Signal passed 6 Words passed 5 −1 error rate "
        "Emotion passed 5 Other checks passed 4 −1 a new reason Accepted 4"
    ) in counted


def test_a_reject_counts_at_the_check_that_stopped_it(tmp_path):
    made = Specimens(tmp_path)
    made.add(made.turn("user"))
    for reason in ("uneven_lengths", "silent"):
        made.add(Turn(role="user", text="Again."), reason=reason, detail="")
    assert "Script passed 2 −1 uneven lengths Signal passed 1 −1 silent" in text_of(made.publish())


def test_yield_is_by_label_and_generator(counted):
    assert "angry 1 of 1 100% fearful 1 of 1 100% happy 1 of 4 25% sad 1 of 2 50%" in counted
    assert "Yield by LLM test-llm 2 of 2 100% train-llm 2 of 6 33%" in counted


def test_a_take_counts_once_though_two_rows_record_it(counted):
    assert "2 of 4 takes failed the word check" in counted


def test_accepted_and_rejected_lines_are_compared_in_length(counted):
    assert "2 accepted, averaging 6.0 words. 1 rejected, averaging 30.0 words." in counted


def test_the_gate_stands_beside_the_witness_and_unknown_emotions_are_not_scored(counted):
    # Wilson's intervals: 3 of 4 is 0.301 to 0.954, 3 of 3 starts at 0.438, and 1 of 3 is 0.061 to 0.792.
    assert re.findall(r"\d+% \d of \d; 95% interval \d+% to \d+%", counted) == [
        "75% 3 of 4; 95% interval 30% to 95%",
        "100% 3 of 3; 95% interval 44% to 100%",
        "33% 1 of 3; 95% interval 6% to 79%",
    ]


def test_a_clip_that_the_witness_failed_on_counts_as_not_heard_as_in_the_audit(tmp_path):
    made = Specimens(tmp_path)
    made.add(
        made.turn("user", emotion="sad", witness_emotion="sad"), steps=[listened("witness", "query", "sad", "sad")]
    )
    made.add(made.turn("user", emotion="sad"), steps=[step("witness", "query", "check_error")])
    assert "50% 1 of 2; 95% interval" in text_of(made.publish())
    assert [row["witness"] for row in api.audit(tmp_path)["listeners"]] == [0.5]


def test_the_overlap_tells_a_kept_promise_from_sharing_and_from_a_leak(counted, tmp_path):
    assert "LLM family held out TTS family held out Voices none recorded in train or test" in counted
    assert "Checkers shared the-emotion" in counted
    assert "Leaks 0" in counted
    made = Specimens(tmp_path)
    for split in ("train", "test"):
        made.add(made.turn("user", voice="twin"), split=split)
    text = text_of(made.publish(held_out=["voice"]))
    assert "Leaks 1" in text
    assert "Voices leak twin, as in train-000000-c0ffee, test-000001-c0ffee" in text
    assert "Witness agrees – no witness listened" in text


def test_a_rejected_script_of_three_variants_weighs_as_much_as_an_accepted_one(tmp_path):
    made = Specimens(tmp_path)
    for group in ("a", "b", "c"):
        for variant in ("target", "alternative", "neutral"):
            made.add(made.turn("user", f"Script {group}."), group=group, variant=variant)
    made.add(made.turn("user"), reason="no_contrast", detail="")
    text = text_of(made.publish())
    # No recogniser or listener ran, so nothing is said to have passed one.
    assert "Planned 3 Drafted 4 Script passed 3 −1 no contrast Signal passed 3 Accepted 3" in text
    assert "train-llm 9 of 12 75%" in text
    assert re.fullmatch(r"((.)\2\2){3}", "".join(re.findall(r"Script (.)\.", text))), "variants stand together"


def test_every_kind_of_row_is_shown(tmp_path):
    text = text_of(every_kind(tmp_path))
    shown = ["My cat is ill.", "Grade 4", "Thinking: A child", "event: throat clearing", "A shout ✓", "alternative"]
    shown += [
        '"city": "Oslo"',
        '"celsius": -4',
        "The forecast.",
        "words: fearful",
        "我 今 明 天很难过",
        "6.0 characters",
    ]
    shown += ["Replaces test-old", "Unspoken. No audio.", "Source: the-import", "rejected: bad reply"]
    assert [part for part in shown if part not in text] == []


def test_differences_are_the_gates_and_ignore_spelling_out():
    turn = Turn(role="user", text="I have two red cats.", transcript="i have 2 bats", error_rate=0.4)
    assert differences(turn, "en") == [("same", "I have two"), ("missed", "red cats"), ("extra", "bats"), ("same", ".")]


@pytest.mark.parametrize("values", [[3.0], [0.0, 0.0], [1.2, 4.9, 5.0], [*range(200), 1e6]])
def test_a_histogram_loses_nothing_and_ignores_an_outlier(values):
    edges = round_edges(values, 0.5)
    assert sum(histogram({"all": values}, edges).totals) == len(values)
    assert len(edges) <= 13
    assert edges[-1] <= 200


def test_a_large_dataset_gets_a_bounded_page_that_says_it_is_a_subsample(tmp_path, monkeypatch):
    monkeypatch.setattr(subsample, "ROWS_A_SPLIT", 100)
    made = Specimens(tmp_path)
    clip = made.turn("user", seconds=0.1)
    for number in range(600):
        emotion = ("sad", "happy")[number % 2]
        made.add(clip.model_copy(update={"text": f"I am {emotion} {number}.", "emotion": emotion}))
    text = text_of(made.publish(shard_mb=0.3, row_group_mb=0.1))
    assert "Dialogues 600" in text
    assert "survey of 120 dialogues" in text  # 5 runs of 24 slots
    assert (text.count("I am sad"), text.count("I am happy")) == (18, 18)
    assert "Emotion from words shortcut Balanced accuracy 100%, chance 50%, p = 0.005" in text
    assert (tmp_path / "report.html").stat().st_size < 400_000


def test_long_text_and_audio_are_cut_to_a_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(players, "BUDGET_SECONDS", 5)
    made = Specimens(tmp_path)
    made.add(made.turn("user", "y " * 500_000, seconds=2), [made.turn("assistant", seconds=2) for _ in range(3)])
    assert text_of(made.publish()).count("The clip is too long for this page") == 2
    assert (tmp_path / "report.html").stat().st_size < 200_000


def test_a_built_dataset_gives_the_same_bytes_when_moved_without_its_work(project, server, tmp_path):
    slips = [" oops"]
    server.on_transcription = lambda words: words + slips.pop() if slips else None
    project.hold_everything_out()
    project.build(train=2, test=2)
    first = write_report(project.out).read_bytes()
    moved = shutil.copytree(project.out, tmp_path / "it's [a] copy", ignore=shutil.ignore_patterns(".work", "*.html"))

    made = json.loads(run("report", moved, "--json").stdout)

    assert made == {"report": str(moved / "report.html"), "bytes": len(first)}
    assert (moved / "report.html").read_bytes() == first
    assert first.count(b"<article") == 4
    assert b"127.0.0.1" not in first
    takes = api.sql(moved, "SELECT count(*) AS n FROM steps WHERE stage = 'asr'")[0]["n"]
    assert f"1 of {takes} takes failed" in text_of(moved)


def test_a_fault_is_named_and_leaves_the_last_report(tmp_path):
    with pytest.raises(api.BadInput, match="is not a dataset"):
        api.report(tmp_path)
    report = every_kind(tmp_path) / "report.html"
    report.mkdir()
    with pytest.raises(api.BadInput, match=r"Cannot write .*report\.html"):
        api.report(tmp_path)
    report.rmdir()
    report.write_text("the last one")
    shard = next(tmp_path.glob("data/test-*"))
    shard.write_bytes(shard.read_bytes()[:500])
    with pytest.raises(api.CheckFailed, match=shard.name):
        api.report(tmp_path)
    assert report.read_text() == "the last one"
