"""The assistant has one voice, which no user gets."""

import pytest
from support.project import NO_CALLS

from tonewright import api
from tonewright.config.loader import load_spec
from tonewright.pipeline.planning.plan import make_plan


def voices(project, split):
    slots = list(make_plan(load_spec(project.save(**{split: 48}))).splits[split].slots())
    return {slot.assistant_voice.name for slot in slots}, {voice.name for slot in slots for voice in slot.user_voices}


def test_by_default_it_is_the_first_voice_that_the_users_can_spare(draft):
    draft.spec["prompts"] = {}
    assert voices(draft, "train") == ({"f0"}, {"f1", "f2", "m0", "m1", "m2"})
    draft.spec["labels"], draft.tts["voices"] = {"gender": ["female", "male"]}, draft.tts["voices"][2:]
    assert voices(draft, "train") == ({"m0"}, {"f2", "m1", "m2"})
    draft.tts["voices"] = draft.tts["voices"][:2]
    assert voices(draft, "train") == ({"f2", "m0"}, {"f2", "m0"})


def test_the_default_stays_when_voices_are_added(project, server):
    project.build(train=1)
    project.tts["voices"].insert(0, {"name": "a0", "gender": "female"})
    assert "outdated" not in project.build(train=2)
    assert {reply["voice"] for row in project.rows() for reply in row["responses"]} == {"f0"}
    server.calls()
    project.build(remake="train")
    assert server.calls() == NO_CALLS


def test_a_named_voice_speaks_in_every_split_and_is_no_leak(project):
    project.spec["assistant"] = {"voice": "m1"}
    project.spec["splits"]["test"] = {"held_out": ["voice"]}
    project.build(train=3, test=2)
    project.spec["assistant"] = {"voice": {"speaker": "m1"}}
    assert "outdated" not in project.build(train=4)
    assert {reply["voice"] for row in project.rows() for reply in row["responses"]} == {"m1"}
    assert "m1" not in voices(project, "train")[1] | voices(project, "test")[1]
    assert api.audit(project.out)["ok"]

    project.out = project.folder / "copy"
    for name, split in project.spec["splits"].items():
        split.update(source={"path": "dataset", "split": name}, size=None)
    assert project.build()["splits"] == {"train": 4, "test": 2}
    assert api.audit(project.out)["ok"]


def test_a_held_out_users_voice_is_never_the_named_assistants(project, monkeypatch):
    project.spec["assistant"] = {"voice": "f2"}
    project.build(train=1)
    project.spec["assistant"] = {"voice": "m0"}
    project.spec["splits"]["test"] = {"held_out": ["voice"]}
    project.build(test=1)
    assert project.manifest()["partition"]["voice"]["f2"] == ""

    project.spec["assistant"] = {"voice": project.rows()[1]["query"]["voice"]}
    with pytest.raises(api.BadInput, match=r"test holds out voice .* one as `assistant\.voice`"):
        project.build(train=2)
    monkeypatch.setattr("tonewright.pipeline.reuse.request.check_published", lambda *_: None)
    with pytest.raises(api.CheckFailed, match="share a held-out user's voice"):
        project.build()


def test_a_held_out_recorded_speaker_is_never_the_named_assistant(draft):
    (draft.folder / "a.wav").touch()
    (draft.folder / "rows.csv").write_text("text,audio,speaker\nMy shift ran late again.,a.wav,M1\n")
    draft.spec["splits"]["test"] = {"source": {"path": "rows.csv", "add_replies": False}, "held_out": ["voice"]}
    draft.spec["assistant"] = {"voice": "m1"}
    with pytest.raises(api.BadInput, match=r"'M1' is also `assistant\.voice`"):
        api.plan(draft.save())


@pytest.mark.parametrize(("voice", "message"), [("m11", "did you mean 'm1'"), ({"speakr": "m1"}, "mean 'speaker'")])
def test_an_unknown_voice_or_engine_is_refused(draft, voice, message):
    draft.spec["assistant"] = {"voice": voice}
    with pytest.raises(api.BadInput, match=message):
        api.plan(draft.save())
