"""Rate, volume, events and scenes, from the spec to the shard."""

import io
import json
import shutil

import pyloudnorm
import pytest
import soundfile
from support.pitched import PitchedStandIn, sound_bank
from support.project import NO_CALLS, rewrite_shard

from tonewright import api


@pytest.fixture
def server():
    standin = PitchedStandIn()
    yield standin
    standin.close()


@pytest.fixture
def cued(project):
    sound_bank(project.folder / "bank", Coughing=3, rain=3)
    project.spec["cues"] = {"sounds": {"path": "bank", "licence": "CC0"}, "snr_db": 20}
    project.spec["labels"] = {
        "emotion": "sad",
        "event": ["cough", "none"],
        "scene": "rain",
        "volume": ["quiet", "loud"],
    }
    return project


def edits(row):
    return {json.loads(step["params"])["edit"]: step for step in row["provenance"] if step["stage"] == "mix"}


def test_each_cue_is_in_the_stored_clip_and_its_provenance(cued, server):
    cued.spec["labels"]["rate"] = ["slow", "fast"]
    cued.build(train=4)
    for row in cued.rows():
        query, made = row["query"], edits(row)
        samples, rate = soundfile.read(io.BytesIO(row["query_audio"]["bytes"]))
        loudness = pyloudnorm.Meter(rate).integrated_loudness(samples)
        assert loudness == pytest.approx({"quiet": -35, "loud": -17}[query["volume"]], abs=1)
        assert query["duration"] == pytest.approx(len(samples) / rate, abs=1e-3)
        assert query["duration"] in server.heard_seconds
        start, end = json.loads(made["volume"]["params"])["speech_span"]
        assert len(query["text"].split()) / (end - start) == pytest.approx(
            {"slow": 2.3, "fast": 3.9}[query["rate"]], rel=0.1
        )
        assert query["event_verified"] is (True if query["event"] == "cough" else None)
        assert ("event" in made) == (query["event"] == "cough") == (query["duration"] > end - start + 0.3)
        assert (made["scene"]["source"][:10], made["scene"]["licence"]) == ("bank/rain/", "CC0")
        assert {step["target"] for step in made.values()} == {"query"}
    assert "| sounds | bank |  | CC0 |" in (cued.out / "README.md").read_text()
    assert api.verify(cued.out)["ok"]


def test_mixed_rows_outlive_the_journal_and_a_larger_bank_but_not_the_loss_of_their_sound(cued, server):
    cued.build(train=2)
    ids, used = [row["id"] for row in cued.rows()], edits(cued.rows()[0])["scene"]["source"]
    server.calls()
    shutil.rmtree(cued.out / ".work")
    cued.qc["asr"] = cued.qc["asr"] | {"model": "whisper-2"}
    cued.build(remake="train")
    assert server.calls() == NO_CALLS | {"asr": 10}
    sound_bank(cued.folder / "bank", rain=9)
    cued.build(remake="train")
    assert ([row["id"] for row in cued.rows()], server.calls()) == (ids, NO_CALLS)
    (cued.folder / used).unlink()
    cued.build(remake="train")
    assert used not in {edits(row)["scene"]["source"] for row in cued.rows()}
    assert server.calls()["llm"] == 0


def test_sounds_are_held_out_with_voices_and_the_audit_finds_one_that_crosses(cued):
    cued.spec["splits"] = {"train": {"size": 4}, "test": {"size": 2, "held_out": "voice"}}
    cued.build()
    used = {split: set() for split in ("train", "test")}
    for row in cued.rows():
        used[row["split"]] |= {step["source"] for step in edits(row).values() if step["source"]}
    assert used["test"] and not used["train"] & used["test"]
    assert api.audit(cued.out)["ok"]
    crossing = edits(cued.rows()[0])["scene"]
    rewrite_shard(next(cued.out.glob("data/test-*")), lambda rows: rows[0]["provenance"].append(crossing))
    (leak,) = [entry for entry in api.audit(cued.out)["overlap"] if entry["held_out"]]
    assert (leak["kind"], leak["shared"]) == ("voice", [f"sound {json.loads(crossing['params'])['origin']}"])


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"event": "sneeze"}, r"nothing renders the event 'sneeze'.*FOLDER/sneeze/"),
        ({"scene": "wind"}, r"every 'wind' sound belongs to the other side"),
        ({"rate": "brisk"}, r"labels\.rate\[0\]: unknown label 'brisk'"),
        ({"age": "child"}, r"has no child voice"),
    ],
)
def test_a_cue_that_cannot_be_rendered_is_refused_in_the_plan(draft, labels, message):
    sound_bank(draft.folder / "bank", wind=1)
    draft.spec |= {"cues": {"sounds": "bank"}, "labels": labels}
    draft.spec["splits"]["test"] = {"size": 1, "held_out": "voice"}
    with pytest.raises(api.BadInput, match=message):
        api.plan(draft.save())
