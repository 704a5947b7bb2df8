"""What the build's screen rejects as a repeated user turn or recording, and what it lets stay."""

import csv
import shutil

import pytest
import soundfile
from support.project import shared_data

from tonewright import api
from tonewright.qc.text import turn_index

LINE = "My dog died last night and I can't stop crying."
PARAPHRASE = "I can't stop crying because my dog passed away yesterday evening."


def source(project, split, rows, **settings):
    with (project.folder / f"{split}.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    project.spec["splits"][split] = {"source": {"path": f"{split}.csv"} | settings}


def lines(*texts):
    return [{"text": text, "emotion": "sad"} for text in texts]


def test_dialogues_that_open_alike_are_written_again(project, server):
    def open_alike(_, reply):
        if len(server.requests["llm"]) <= 2:
            reply["turn1"]["user"] = LINE

    project.spec["recipe"], server.on_chat = "trajectory", open_alike
    assert project.build(train=1, test=1)["rejected"] == {"duplicate": 1}
    assert [row["history"][0]["text"] == LINE for row in project.rows()] == [True, False]


def test_a_published_recording_is_refused_in_another_format_split_or_voice(project):
    for take in (1, 2):
        samples, rate = soundfile.read(shared_data("ravdess") / f"03-01-01-01-01-0{take}-01.flac")
        for suffix in ("wav", "mp3"):
            soundfile.write(project.folder / f"{take}.{suffix}", samples * 8, rate)

    def heard(*rows):
        return [{"audio": audio, "speaker": speaker, "text": text, "emotion": "sad"} for audio, speaker, text in rows]

    project.spec["splits"] = {}
    rows = heard(("1.wav", "ann", "Kids are talking."), ("1.mp3", "bob", "Kids are talking."))
    source(project, "train", rows, trust=["text", "signal"])
    assert project.build()["rejected"] == {"duplicate": 1}
    shutil.rmtree(project.out / ".work")
    rows = heard(("1.mp3", "cy", "The bus never came."), ("2.wav", "cy", "We paid off the house."))
    source(project, "test", rows, trust=["text", "signal"])
    assert project.build()["splits"] == {"train": 1, "test": 1}
    assert all("is the same recording as" in row["detail"] for row in project.rows("rejects"))
    assert api.audit(project.out)["ok"]


@pytest.mark.models
def test_a_new_paraphrase_is_rejected_and_a_published_one_stays_and_blocks_nothing(project, monkeypatch):
    project.spec["splits"] = {}
    source(project, "train", lines(LINE))
    source(project, "test", lines(PARAPHRASE))
    project.build()
    before = {row["id"] for row in project.rows()}

    del project.qc["max_similarity"]
    source(project, "dev", lines("My dog passed away last night and I cannot stop the tears.", "The bus never came."))
    summary = project.build()
    assert (summary["splits"], summary["rejected"]) == ({"train": 1, "test": 1, "dev": 1}, {"near_duplicate": 1})
    assert before < {row["id"] for row in project.rows()}

    monkeypatch.setattr(turn_index, "load_encoder", pytest.fail)
    assert project.build()["version"] == summary["version"]
    (leak,) = [entry for entry in api.audit(project.out)["overlap"] if entry["held_out"]]
    assert set(leak["pairs"][0]) == before
