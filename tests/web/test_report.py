"""The report's figures against counts made by hand, its bounds, and its errors."""

import html
import json
import re
import shutil

import pytest
from support.project import run
from support.specimens import Specimens, every_kind, listened, step, transcribed

from tonewright import api
from tonewright.qc.checks import content, emotion, quality, signal, speaker, text, words
from tonewright.schemas.dialogue import ReplyPlan, Situation, Turn
from tonewright.web.report import glossary, page, players, subsample
from tonewright.web.report.briefs import reply_briefs
from tonewright.web.report.histogram import histogram, round_edges
from tonewright.web.report.page import write_report


def text_of(folder, quick=False):
    """What a reader sees, on one line."""
    body = re.sub(r"(?s)<(style|script)>.*?</\1>|</?mark>", "", write_report(folder, quick).read_text())
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def funnel_of(text):
    """The funnel's steps and counts, without the explanation of each reason."""
    for meaning in glossary.REASONS.values():
        text = text.replace(f" {meaning}", "")
    return re.search(r"Tried \d.*? Accepted \d+", text)[0]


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


def test_the_funnel_accounts_for_every_script(counted):
    assert funnel_of(counted) == (
        "Tried 8 Script checks 5 −2 duplicate −1 a new reason Audio checks 5 ASR check 4 −1 error rate "
        "Emotion filter 4 Accepted 4"
    )


def test_a_reject_counts_at_the_check_that_stopped_it_whoever_named_its_reason(tmp_path):
    made = Specimens(tmp_path)
    made.add(made.turn("user"))
    stages = {"no_rhyme": ["llm"], "unsafe": ["judge"], "silent": ["tts"], "no_words": ["tts", "asr"]}
    for reason, ended in (stages | {"hum": ["tts", "check"], "check_error": []}).items():
        steps = [step(stage, "script", reason) for stage in ended]
        made.add(Turn(role="user", text="Again."), steps=steps, reason=reason, detail="")
    made.add(made.turn("user"), steps=[step("edit", "script", "dropped")], reason="too fast", detail="")
    assert funnel_of(text_of(made.publish())) == (
        "Tried 8 Script checks 7 −1 no rhyme LLM judge 6 −1 unsafe Audio checks 5 −1 silent ASR check 4 −1 no words "
        "Check “the-check” 3 −1 hum Other checks 2 −1 check error Review by a person 1 −1 too fast Accepted 1"
    )


def test_every_reason_of_the_checks_is_explained():
    checks = (text.TextCheck, content.ContentCheck, signal.SignalCheck, words.WordCheck, emotion.EmotionCheck)
    checks += (speaker.SpeakerCheck, quality.QualityCheck)
    assert {reason for check in checks for reason in check.reasons} <= glossary.REASONS.keys()


def test_yield_is_by_label_and_generator(counted):
    assert "angry 1 of 1 100% fearful 1 of 1 100% happy 1 of 4 25% sad 1 of 2 50%" in counted
    assert "Yield by LLM test-llm 2 of 2 100% train-llm 2 of 6 33%" in counted


def test_a_take_counts_once_though_two_rows_record_it(counted):
    assert "2 of 4 takes failed the ASR check" in counted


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
    assert "LLM family held out TTS family held out Voices unknown none is recorded in train or test" in counted
    assert "Checking models shared the-emotion" in counted
    assert "Leaks 0" in counted
    made = Specimens(tmp_path)
    for split in ("train", "test"):
        made.add(made.turn("user", voice="twin"), split=split)
    text = text_of(made.publish(held_out=["voice"]))
    assert "Leaks 1" in text
    assert "Voices leak twin, as in train-000000-c0ffee, test-000001-c0ffee" in text
    assert "Emotion, kept clips – no independent classifier was run" in text


def test_a_script_counts_once_on_the_page_and_in_the_audit_whatever_its_recipe(tmp_path):
    made = Specimens(tmp_path)
    dropped = {"steps": [step("edit", "script", "dropped")], "reason": "dull", "detail": ""}
    for group, fate in (("a", {}), ("b", {}), ("c", dropped)):
        for variant in ("target", "alternative", "neutral"):
            made.add(made.turn("user", f"Script {group}."), group=group, variant=variant, recipe="contrast", **fate)
    made.add(made.turn("user"), reason="no_contrast", detail="", recipe="contrast")
    for _ in range(2):  # two recordings of one session
        made.add(made.turn("user"), group="session", steps=[step("import", "query")])
    text = text_of(made.publish())
    # No ASR or emotion model ran, so nothing is said to have passed one.
    assert funnel_of(text) == (
        "Tried 6 Script checks 5 −1 no contrast Audio checks 5 Review by a person 4 −1 dull Accepted 4"
    )
    for part in ("Yield 67%", "train-llm 4 of 6 67%", "contrast 2 of 4 50% graded 2 of 2 100%", "3 dropped or deleted"):
        assert part in text
    audited = {row["value"]: row["yield"] for row in api.audit(tmp_path)["yield"]}
    assert audited == {"train-llm": 0.667, "train-tts": 0.667, "contrast": 0.5, "graded": 1}
    assert re.match(r"((.)\2\2){2}", "".join(re.findall(r"Script (.)\.", text))), "variants stand together"


def test_a_leak_outside_the_subsample_is_shown_and_a_page_that_did_not_look_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(subsample, "ROWS_A_SPLIT", 10)
    monkeypatch.setattr(page, "MOST_ROWS_COMPARED_QUICKLY", 20)
    made = Specimens(tmp_path)
    rows = [made.add(made.turn("user", seconds=0.1)) for _ in range(30)]
    made.add(made.turn("user", rows[-1].query.text), split="test")
    text = text_of(made.publish())
    assert [entry["held_out"] for entry in api.audit(tmp_path)["overlap"]] == [True]
    assert "Leaks 1" in text
    assert rows[-1].id in text
    assert "Leaks ? not checked" in text_of(tmp_path, quick=True)


def test_each_reply_gets_its_own_brief(tmp_path):
    made = Specimens(tmp_path)

    def briefs(plans, history, responses):
        replies = [ReplyPlan(grade=grade, tactics=[name], opening="you", asks=False) for grade, name in plans]
        return reply_briefs(
            made.add(made.turn("user"), responses, history=history, situation=Situation(replies=replies))
        )

    history = [made.turn("user"), made.turn("assistant")]
    graded = briefs([(4, "d"), (3, "c"), (2, "b"), (1, "a")], history, made.graded())
    assert graded == {f"response-{grade}": f"{name}." for grade, name in enumerate("abcd", 1)}
    assert briefs([(None, "a"), (None, "b")], history, history[1:]) == {"history-2": "a.", "response-1": "b."}


def test_every_kind_of_row_is_shown(tmp_path):
    text = text_of(every_kind(tmp_path))
    shown = [
        "My cat is ill.",
        "Grade 4",
        "Reasoning, not spoken: A child",
        "event: throat clearing",
        "A shout ✓",
        "alternative",
    ]
    shown += [
        '"city": "Oslo"',
        '"celsius": -4',
        "The forecast.",
        "emotion of the words: fearful",
        "我今天很难过。 ASR heard: 我明天很难过 CER 17%: 1 error in 6 characters",
        "6.0 characters",
    ]
    shown += ["Made again from test-old", "Unspoken. No audio.", "Source: the-import", "rejected: bad reply"]
    assert [part for part in shown if part not in text] == []


def test_a_build_shows_situations_edits_drops_other_settings_and_a_refused_rewording(project, server):
    project.build(until="write", train=2)
    scripts = project.out / ".work/scripts.jsonl"
    first, second = map(json.loads, scripts.read_text().splitlines())
    line, first["query"]["text"] = second["query"]["text"], "My sister rang about the old piano."
    scripts.write_text(f"{json.dumps(first)}\n{json.dumps(second)}\n")
    server.on_transcription = lambda words: "nothing like it" if words == line else None
    server.on_chat = lambda request, reply: {"text": "*sighs* Never mind."} if list(reply) == ["text"] else None
    project.build()
    project.spec["seed"] = 5
    project.build(train=3)
    api.drop(project.out, where="slot = 1", reason="too bleak")

    text, situation = text_of(project.out), project.rows()[0]["situation"]

    assert f"Situation: {situation['summary']}" in text
    assert f"Speaker {situation['persona']}" in text
    assert "1 edited before they were spoken 1 dropped or deleted" in text
    assert f"to {first['query']['text']}" in text
    assert re.search(r"Made under other settings: 1 of 2 in train Setting Then Now seed \d+ 5", text)
    assert "reword query, and wrote *sighs* Never mind. , which was never spoken" in text
    refused = next(row for row in project.rows("rejects") if row["reason"] == "stage_direction")
    traced = api.trace(project.out, refused["id"])
    assert traced["query"]["text"] == line
    assert traced["refused_rewording"]["text"] == "*sighs* Never mind."
    assert traced["refused_rewording"]["earlier_reason"] in words.WordCheck.reasons


def test_a_split_that_mixes_recipes_counts_each_ones_scripts(project):
    project.spec["recipe"] = [{"kind": "trajectory", "share": 0.25}, {"kind": "contrast", "share": 0.75}]
    project.build(train=4)
    text = text_of(project.out)
    for part in ("Recipes: contrast, trajectory", "Dialogues 4", "2 of 2 scripts", "contrast 1 of 1 100% trajectory 1"):
        assert part in text
    assert text.count("Brief:") == sum(len(row["situation"]["replies"]) for row in project.rows())
    assert "Made under other settings" not in text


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
    assert "sample of 120 dialogues" in text  # 5 runs of 24 slots
    assert "happy 300 of 300" in text
    assert "36 of the 600 dialogues" in text
    assert (text.count("I am sad"), text.count("I am happy")) == (18, 18)
    assert "Emotion from words shortcut Balanced accuracy 100%, chance 50%, p = 0.005" in text
    assert (tmp_path / "report.html").stat().st_size < 400_000


def test_long_text_and_audio_are_cut_to_a_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(players, "BUDGET_SECONDS", 5)
    made = Specimens(tmp_path)
    made.add(made.turn("user", "y " * 500_000, seconds=2), [made.turn("assistant", seconds=2) for _ in range(3)])
    text = text_of(made.publish())
    assert text.count("The clip is too long for this page") == 2
    assert "[cut here: 980,000 more characters" in text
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
