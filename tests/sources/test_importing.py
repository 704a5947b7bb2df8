"""Human scripts and real recordings as a split."""

import csv
import json
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.project import NO_CALLS, shared_data
from support.standin import tone, wav

from tonewright import api

LINES = ["My sister moved abroad last week.", "Somebody took my parking space again.", "We finally paid off the house."]


def table(project, rows, name="rows.csv"):
    with (project.folder / name).open("w", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)
    return name


def recordings(project, spoken=LINES, **columns):
    rows = []
    for number, words in enumerate(spoken):
        (project.folder / f"{number}.wav").write_bytes(wav(tone(words, hertz=200 + number)))
        rows.append({"audio": f"{number}.wav", "text": words, "emotion": "Sadness", "speaker": f"S{number}"} | columns)
    return rows


def use(project, rows, held_out=(), **source):
    project.spec["splits"] = {"test": {"source": {"path": table(project, rows)} | source, "held_out": list(held_out)}}


def stages(row, target):
    return [step["stage"] for step in row["provenance"] if step["target"] == target]


def test_recordings_are_checked_and_kept_and_only_the_replies_are_made(project, server):
    rows = recordings(project)
    rows[1]["text"] = "Nobody said these words at all."
    use(project, rows, origin="Clinic calls", licence="CC BY 4.0", trust=[])
    summary = project.build()
    assert (summary["splits"], summary["rejected"]) == ({"test": 2}, {"error_rate": 1})
    assert server.calls() == {"llm": 2, "tts": 8, "asr": 11}
    row = project.rows()[0]
    assert (row["query"]["text"], row["query"]["emotion"], row["query"]["voice"]) == (LINES[0], "sad", "S0")
    assert (stages(row, "query"), [reply["grade"] for reply in row["responses"]]) == (["import", "asr"], [1, 2, 3, 4])
    assert (row["provenance"][0]["source"], row["provenance"][0]["licence"]) == ("Clinic calls, line 2", "CC BY 4.0")
    assert "| import | Clinic calls |  | CC BY 4.0 |" in (project.out / "README.md").read_text()
    assert "line 3" in project.rows("rejects")[0]["detail"]

    shutil.rmtree(project.out / ".work")
    assert project.build()["version"] == 1
    assert server.calls() == NO_CALLS

    project.spec["splits"]["test"]["source"]["trust"] = "text"
    assert project.build()["splits"] == {"test": 3}
    assert project.rows()[2]["query"]["error_rate"] > 0.5


def test_real_speech_is_dropped_only_if_it_is_broken_and_every_row_is_counted_once(project, server):
    rows = recordings(project, [*LINES, "The train left without me."])
    rows[0]["text"] = "Nobody said these words at all."
    (project.folder / "1.wav").write_bytes((project.folder / "1.wav").read_bytes()[:-1000])
    (project.folder / "2.wav").unlink()
    use(project, [*rows, {"emotion": "sad"}], add_replies=False)
    for _ in range(2):
        summary = project.build()
        assert summary["splits"] == {"test": 2}
        assert summary["rejected"] == {"unreadable": 1, "missing_file": 1, "no_words": 1}
    row = project.rows()[0]
    assert row["query"]["error_rate"] > 0.5
    assert row["provenance"][1]["outcome"] == "error_rate"
    assert "cut short" in project.rows("rejects")[0]["detail"]


def test_segments_of_one_file_are_rows_of_their_own_in_any_order(project, server):
    parts = [tone(words, seconds=2, hertz=200 + number) for number, words in enumerate(LINES)]
    (project.folder / "call.wav").write_bytes(wav(np.concatenate(parts)))
    rows = [{"audio": "call.wav", "text": words, "start": 2 * n, "end": 2 * n + 2} for n, words in enumerate(LINES)]
    use(project, rows, add_replies=False, trust=[], audio_root=str(project.folder))
    found = api.plan(project.save())["splits"]["test"]["corpus"]
    assert (found["layout"], found["rows"], found["hours"]) == ("CSV", 3, pytest.approx(6 / 3600, abs=1e-6))
    project.build()
    assert [row["query"]["transcript"] for row in project.rows()] == LINES
    server.calls()
    table(project, rows[::-1])
    assert (project.build()["version"], server.calls()) == (1, NO_CALLS)


def test_a_dataset_is_copied_with_its_clips_provenance_and_promises(project, server):
    project.build(train=2)
    originals, project.out = project.rows(), project.folder / "new"
    server.calls()
    project.spec["splits"] = {"test": {"source": "dataset"}}
    project.spec["recipe"] = "cued"
    assert (project.build()["splits"], project.build()["version"], server.calls()) == ({"test": 2}, 1, NO_CALLS)
    for row, original in zip(project.rows(), originals, strict=True):
        assert all(row[key] == original[key] for key in ("query", "responses", "recipe", "topic"))
        assert row["query_audio"]["bytes"] == original["query_audio"]["bytes"]
        assert row["provenance"][: len(original["provenance"])] == original["provenance"]
        assert row["provenance"][-1]["source"].endswith(original["id"])
    assert api.verify(project.out)["ok"]
    assert api.trace(project.out, row["id"])["provenance"][0]["messages"]
    project.spec["splits"]["test"]["held_out"] = ["tts"]
    with pytest.raises(api.BadInput, match=r"holds out tts .* the TTS family"):
        api.plan(project.save(train=2))
    project.spec["splits"] = {"test": {"source": {"path": "dataset", "speaker_prefix": "old-"}}}
    with pytest.raises(api.BadInput, match="Remove `speaker_prefix`"):
        api.plan(project.save())


def test_a_split_that_no_generator_touched_holds_them_all_out_and_may_repeat_itself(project, server):
    rows = recordings(project, [LINES[0], LINES[0], LINES[1]])
    use(project, rows, held_out=["llm", "tts", "voice", "prompt"], add_replies=False)
    # The written split's first query repeats a recording, and is the one to give way.
    server.on_chat = lambda _, reply: reply | {"query": LINES[1]} if len(server.requests["llm"]) == 1 else None
    project.spec["splits"] = {"train": {"size": 1}} | project.spec["splits"]
    summary = project.build()
    assert (summary["splits"], summary["rejected"]) == ({"train": 1, "test": 3}, {"duplicate": 1})
    imported = project.rows()[1:]
    assert {step["stage"] for row in imported for step in row["provenance"]} == {"import", "asr"}
    assert imported[0]["group"] == imported[1]["group"] != imported[2]["group"]
    assert api.audit(project.out)["ok"]

    (project.folder / "rows.csv").unlink()
    project.spec["tts"]["other"] = project.tts | {"model": "cosyvoice3"}
    more = project.folder / "more.yaml"
    more.write_text(json.dumps({"tts": project.spec["tts"]}))
    again = api.resplit(project.out, "train", project.folder / "new", tts="other", spec=more)
    assert again["splits"] == {"train": 1, "test": 3}


def test_human_scripts_are_spoken_as_written_and_never_reworded(project, server):
    columns = {"text": "curr_text", "history": "context", "reply": "res_text", "emotion": "curr_emotion"}
    values = {"friendly": "neutral", "cheerful": "happy", "unfriendly": None}
    source = {"path": str(shared_data("styletalk") / "train.csv"), "columns": columns, "values": values}
    project.spec["splits"] = {"train": {"size": 3, "source": source}}
    project.qc["takes"] = 1
    server.on_speech = lambda request: "wrong words came out here" if "venues" in request["input"] else None
    server.on_transcription = lambda words: "something else entirely" if "working out" in words else None
    summary = project.build()
    assert (summary["splits"], sum(summary["rejected"].values()), server.calls()["llm"]) == ({"train": 2}, 1, 0)
    row = project.rows()[0]
    assert [turn["role"] for turn in row["history"]] == ["assistant", "user", "assistant"]
    assert (row["query"]["text"], row["query"]["emotion"]) == ("I'll add it to my list then.", "neutral")
    assert all(row["history_audio"]) and stages(row, "response-1") == ["import", "tts", "asr"]


def test_parquet_with_embedded_audio_and_no_text_is_transcribed_and_survives_a_resplit(project, server):
    audio = [{"bytes": wav(tone(LINES[0])), "path": "a.wav"}, {"bytes": b"not audio", "path": "b.wav"}]
    pq.write_table(pa.table({"Audio": audio, "label": [2, 0]}), project.folder / "rows.parquet")
    source = {"path": "rows.parquet", "columns": {"emotion": "label"}, "values": {0: "happy", 2: "sad"}}
    project.spec["splits"] = {"test": {"source": source}}
    project.spec["tts"]["other"] = project.tts | {"model": "cosyvoice3"}
    project.spec["splits"]["test"]["tts"] = "speaker"
    assert project.build()["rejected"] == {"unreadable": 1}
    (row,) = project.rows()
    assert (row["query"]["text"], row["query"]["error_rate"], row["query"]["emotion"]) == (LINES[0], None, "sad")
    assert LINES[0] in server.requests["llm"][0]["messages"][-1]["content"]
    server.calls()
    project.out, old = project.folder / "new", project.out
    api.resplit(old, "test", project.out, tts="other")
    assert (project.rows()[0]["query_audio"]["bytes"], server.calls()["llm"]) == (row["query_audio"]["bytes"], 0)


def test_gaps_that_pandas_wrote_as_nan_are_gaps(draft):
    rows = [{"text": LINES[0], "emotion": float("nan")}, {"text": LINES[1], "emotion": "angry"}]
    (draft.folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    draft.spec["splits"] = {"test": {"source": "rows.jsonl"}}
    assert api.plan(draft.save())["splits"]["test"]["labels"] == {"emotion": {"angry": 1}}


def test_a_source_with_many_rejects_can_be_built_again(project):
    use(project, [*recordings(project, LINES[:1]), *[{"text": "[music]"}] * 55], add_replies=False)
    assert [project.build()["rejected"] for _ in range(2)] == [{"stage_direction": 55}] * 2


def test_rows_cut_from_one_conversation_stay_in_one_split_with_their_roles(project):
    history = "Assistant: How can I help you today?\nUser: I have had a dreadful morning."
    first = [{"text": LINES[0], "history": history, "group": "a", "license": "MIT"}]
    second = [
        {"text": LINES[1], "history": history},
        {"text": LINES[2], "group": "a"},
        {"text": "It snowed all night."},
    ]
    sources = {"train": table(project, first, "train.csv"), "test": table(project, second, "test.csv")}
    project.spec["splits"] = {
        split: {"source": {"path": path, "add_replies": False}} for split, path in sources.items()
    }
    summary = project.build()
    assert (summary["splits"], summary["rejected"]) == ({"train": 1, "test": 1}, {"duplicate": 2})
    row = project.rows()[0]
    assert ([turn["role"] for turn in row["history"]], row["provenance"][0]["licence"]) == (
        ["assistant", "user"],
        "MIT",
    )
    project.spec["splits"]["test"] = project.spec["splits"]["train"]
    with pytest.raises(api.BadInput, match="every sentence of this source is also in another"):
        api.plan(project.save())


def test_a_resplit_knows_what_spoke_an_imported_split_and_refuses_an_edited_source(project):
    rows = [{"text": "我今天早上把钥匙弄丢了。", "language": "zh"}, {"text": LINES[0], "language": "en"}]
    project.spec["tts"]["other"] = project.tts | {"model": "cosyvoice3"}
    project.spec["splits"] = {
        "train": {"size": 1, "tts": "speaker"},
        "test": {"source": table(project, rows), "tts": "other"},
    }
    project.build()
    old, project.out = project.out, project.folder / "new"
    api.resplit(old, "train", project.out, tts="other")
    assert project.manifest()["spec"]["splits"]["train"]["held_out"] == []
    steps = api.trace(project.out, project.rows()[1]["id"])["provenance"]
    assert all(step["messages"] for step in steps if step["stage"] == "llm")
    table(project, [rows[0] | {"text": "我把伞忘在车上了。"}, rows[1]])
    with pytest.raises(api.BadInput, match="no longer has what test-000000"):
        api.resplit(old, "test", project.folder / "newer", tts="speaker")


def test_a_recorded_speaker_is_a_voice_that_no_engine_may_use_on_the_other_side(draft):
    use(draft, recordings(draft, speaker="M1"), held_out=["voice"], add_replies=False)
    voices = api.plan(draft.save(train=4))["splits"]["train"]["voices"]
    assert voices == ["f0", "f1", "f2", "m0", "m2"]
    draft.spec["splits"]["train"] = {
        "source": table(draft, [{"audio": "0.wav", "text": "Other words.", "speaker": "m1"}], "more.csv")
    }
    with pytest.raises(api.BadInput, match="the voice 'm1' is on the other side"):
        api.plan(draft.save())


@pytest.mark.parametrize(
    ("cells", "source", "message"),
    [
        ({"emotion": "bored"}, {}, r"rows\.csv, line 2: emotion: unknown label 'bored'.*`values`"),
        ({"audio": "gone.wav"}, {}, r"line 2: .*gone\.wav is not a file"),
        ({"audio": "x" * 5000}, {}, r"line 2: .* is not a file"),
        ({"speaker": ""}, {}, r"line 2 names no speaker"),
        ({"language": "French"}, {}, r"'French' is not a language code"),
        ({"language": "de"}, {}, r"the graded recipe has no 'de'"),
        ({"history": "[1, 2"}, {}, r"line 2: history: it starts like a JSON list"),
        ({}, {"columns": {"emotion": "emotoin"}}, r"column `emotoin`; did you mean 'emotion'"),
        ({}, {"columns": {"txt": "text"}}, r"columns\.txt: unknown field; did you mean 'text'"),
        ({}, {"path": "absent.csv"}, r"Cannot read .*absent\.csv"),
    ],
)
def test_a_bad_source_is_refused_in_the_plan(draft, cells, source, message):
    use(draft, recordings(draft, **cells), held_out=["voice"], **source)
    with pytest.raises(api.BadInput, match=message):
        api.plan(draft.save(train=1))


def test_a_source_that_begins_with_many_missing_files_is_imported(project):
    (row,) = recordings(project, LINES[:1])
    use(project, [*(row | {"audio": f"gone-{number}.wav"} for number in range(60)), row], add_replies=False)
    summary = project.build()
    assert (sum(summary["splits"].values()), summary["rejected"]) == (1, {"missing_file": 60})
