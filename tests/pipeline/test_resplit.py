"""One split made again with other generators."""

import json
import shutil

import pytest
from support.project import NO_CALLS, Project, run, turns
from support.standin import Raw

from tonewright import api


@pytest.fixture
def source(project, server, tmp_path):
    """A dataset that was moved and has no journal."""
    project.spec["llms"] |= {"qwen": project.llm | {"model": "qwen3"}, "twin": project.llm | {"model": "DeepSeek-V3"}}
    project.spec["tts"]["cosy"] = project.tts | {"model": "cosyvoice3", "voices": ["ann", "bob"]}
    used = {"llms": "writer", "tts": "speaker"}
    project.spec["splits"] = {"train": dict(used), "test": used | {"held_out": ["voice"]}}
    project.build(train=4, test=6)
    project.out = project.out.rename(tmp_path / "moved")
    shutil.rmtree(project.out / ".work")
    server.calls()
    return project


@pytest.fixture
def new(tmp_path, server):
    return Project(tmp_path, server.url)


def pairs(source, new):
    old = {row["id"]: row for row in source.rows()}
    return [(old[row["replaces"]], row) for row in new.rows() if row["split"] == "test"]


def files(folder, pattern="**/*"):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob(pattern) if path.is_file()}


def test_a_new_tts_speaks_the_same_scripts_and_counts_what_it_cannot(source, new, server):
    before, hard = files(source.out), source.rows()[-1]
    server.on_speech = lambda request: (
        "not at all the words that were asked for" if request["input"] == hard["query"]["text"] else None
    )
    result = run("resplit", source.out, "--split", "test", "--tts", "cosy", "--out", new.out, "--json")

    summary = json.loads(result.stdout)
    assert (summary["splits"], sum(summary["rejected"].values())) == ({"train": 4, "test": 5}, 1)
    assert server.calls() == {"llm": 0, "tts": 28, "asr": 28}
    assert [reject["replaces"] for reject in new.rows("rejects")] == [hard["id"]]
    for old, row in pairs(source, new):
        assert [(t["text"], t["emotion"], t["grade"]) for t in turns(old)] == [
            (t["text"], t["emotion"], t["grade"]) for t in turns(row)
        ]
        assert (old["group"], old["provenance"][0]) == (row["group"], row["provenance"][0])
        assert {turn["voice"] for turn in turns(row)} == {"ann", "bob"}
        assert old["id"] != row["id"]
    assert files(new.out, "data/train*") == files(source.out, "data/train*") != {}
    assert files(source.out) == before
    audit = api.audit(new.out)
    assert (audit["ok"], audit["held_out"]["test"], api.verify(new.out)["ok"]) == (True, ["voice", "tts"], True)

    shutil.rmtree(new.out / ".work")
    assert api.resplit(source.out, "test", new.out, tts="cosy")["splits"] == summary["splits"]
    assert server.calls() == NO_CALLS


def test_a_new_llm_writes_to_the_same_labels_and_cannot_copy_the_training_split(source, new, server):
    taken = source.rows()[0]["query"]["text"]
    server.on_chat = lambda request, reply: reply | {"query": taken} if request is server.requests["llm"][0] else None
    summary = api.resplit(source.out, "test", new.out, llm="qwen")
    assert (summary["splits"], summary["rejected"]) == ({"train": 4, "test": 6}, {"duplicate": 1})
    for old, row in pairs(source, new):
        assert [old[key] for key in ("slot", "topic")] == [row[key] for key in ("slot", "topic")]
        assert [old["query"][key] for key in ("emotion", "voice")] == [
            row["query"][key] for key in ("emotion", "voice")
        ]
        assert old["query"]["text"] != row["query"]["text"]
        assert row["provenance"][0]["family"] == "qwen"

    with pytest.raises(api.BadInput, match="both of the family 'deepseek'"):
        api.resplit(new.out, "test", new.folder / "third", llm="twin")


def test_generators_can_come_from_another_spec_and_a_label_can_be_dropped(source, new):
    new.spec = {
        "llms": {"late": new.llm | {"model": "mistral-small"}},
        "tts": {"flat": new.tts | {"model": "kokoro", "emotions": None}},
    }
    arguments = {"llm": "late", "tts": "flat", "spec": new.save()}
    with pytest.raises(api.BadInput, match="--drop-label emotion"):
        api.resplit(source.out, "test", new.out, **arguments)
    api.resplit(source.out, "test", new.out, drop_label="emotion", **arguments)
    for old, row in pairs(source, new):
        assert (row["query"]["emotion"], row["query"]["semantic_emotion"]) == (None, old["query"]["emotion"])
    assert api.audit(new.out)["held_out"]["test"] == ["voice", "llm", "tts"]


def test_a_stopped_resplit_continues(source, new, server):
    server.on_speech = lambda request: Raw(402) if len(server.requests["tts"]) > 12 else None
    with pytest.raises(api.StoppedShort, match="402") as stop:
        api.resplit(source.out, "test", new.out, tts="cosy")
    server.on_speech = lambda request: None
    assert (
        api.resplit(source.out, "test", new.out, tts="cosy")["made"]["tts"]
        == 30 - stop.value.summary["made"]["tts"]
        < 30
    )


def test_a_label_that_the_new_tts_never_passes_is_counted_not_fatal(source, new, server, monkeypatch):
    monkeypatch.setattr("tonewright.pipeline.stats._HOPELESS_AFTER", 1)
    first, *rest = (row for row in source.rows() if row["split"] == "test")
    hard = {row["query"]["text"] for row in rest if row["query"]["emotion"] != first["query"]["emotion"]}
    server.on_speech = lambda request: "not at all the words that were asked for" if request["input"] in hard else None
    assert api.resplit(source.out, "test", new.out, tts="cosy")["splits"]["test"] == 6 - len(hard) < 6


def test_a_tts_that_passes_nothing_publishes_nothing(source, new, server):
    server.on_speech = lambda request: "not at all the words that were asked for"
    with pytest.raises(api.StoppedShort, match="test is"):
        api.resplit(source.out, "test", new.out, tts="cosy")
    assert not (new.out / "manifest.json").exists()


def test_bad_arguments_are_refused_before_anything_is_made(source, new, server, tmp_path):
    new.llm["model"] = "mistral-small"
    other = shutil.copytree(source.out, tmp_path / "other")
    for arguments, message in [
        ({"split": "tset"}, "did you mean 'test'"),
        ({"tts": None}, "--llm, --tts or both"),
        ({"tts": "cozy"}, "did you mean 'cosy'"),
        ({"drop_label": "gender"}, "Only emotion"),
        ({"out": source.out}, "needs a new folder"),
        ({"out": other}, "already holds another dataset"),
        ({"llm": "writer", "spec": new.save()}, "already has another LLM named 'writer'"),
    ]:
        with pytest.raises(api.BadInput, match=message):
            api.resplit(source.out, **{"split": "test", "out": new.out, "tts": "cosy"} | arguments)
    assert not new.out.exists()
    next(source.out.glob("data/train*")).write_bytes(b"damaged")
    with pytest.raises(api.CheckFailed, match="damaged"):
        api.resplit(source.out, "test", new.out, tts="cosy")
    assert server.calls() == NO_CALLS
