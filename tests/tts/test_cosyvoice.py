"""`kind: cosyvoice` against real workers: deliveries, several workers, and what rows say of the model."""

import json
import threading

import pytest
from support.cosyvoice_rig import SPEAKERS, line, running_rig
from support.cosyvoice_standin import write_bank
from support.project import NO_CALLS, closed_port_url, turns
from support.standin import hear

from tonewright import api
from tonewright.errors import BackendDown, BadInput, BadOutput
from tonewright.tts.cosyvoice.client import WorkerClient

rig = pytest.fixture(running_rig)

A, B = SPEAKERS
FEARFUL = A | {"audio": "afraid.wav", "emotion": "fearful", "text": "Who is there?", "seconds": 3}


def speech_steps(project):
    return [step for row in project.rows() for step in row["provenance"] if step["stage"] == "tts"]


def fail(call):
    raise RuntimeError("CUDA error: device-side assert")


def test_a_plan_needs_no_worker_and_offers_only_what_can_be_rendered(rig, draft):
    draft.spec["tts"] = {"cosy": {"kind": "cosyvoice", "base_url": closed_port_url(), "voices": "voices.csv"}}
    assert api.plan(draft.save())["splits"]["train"]["tts"] == {"cosy": {"family": "cosyvoice", "dialogues": 4}}
    draft.spec["labels"] = {"emotion": ["fearful"]}
    with pytest.raises(BadInput, match="cannot render fearful"):
        api.plan(draft.save())
    draft.spec["tts"]["cosy"]["model"] = "FunAudioLLM/CosyVoice2-0.5B"
    assert api.plan(draft.save())["splits"]["train"]["labels"] == {"emotion": {"fearful": 4}}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"base_url": ["gpu-2:8100"]}, "must be a URL"),
        ({"base_url": "http://me:s3cret@gpu-2"}, "no credentials"),
        ({"base_url": ["http://gpu-2", "http://gpu-2/"]}, "listed twice"),
        ({"api_key_env": "sk-s3cret"}, "not the key itself"),
        ({"model": "CosyVoice-300M"}, "must name the version"),
    ],
)
def test_bad_settings_are_refused(rig, draft, change, cause):
    rig.use_in(draft, **{"base_url": "http://gpu-2"} | change)
    with pytest.raises(BadInput, match=cause) as error:
        api.plan(draft.save())
    assert "s3cret" not in str(error.value)


def test_a_clip_of_an_emotion_renders_it_for_that_speaker_alone(rig):
    write_bank(rig.folder, [A, B, FEARFUL])
    worker, engine = rig.start(), rig.engine()
    assert ["fearful" in voice.emotions for voice in engine.voices] == [True, False]
    assert engine.speak(line(emotion="fearful")).source == "afraid.wav"
    (call,) = worker.model.calls
    assert (call.mode, call.prompt.endswith("Who is there?"), call.seconds) == ("zero_shot", True, 3)
    with pytest.raises(BadOutput, match="no instruction for fearful"):
        engine.speak(line(emotion="fearful", voice="b"))


@pytest.mark.parametrize("version", [2, 3])
def test_retakes_change_more_than_the_seed(rig, version):
    write_bank(rig.folder, [A, FEARFUL])
    worker, engine = rig.start(version), rig.engine()
    for emotion in engine.emotions:
        worker.model.calls.clear()
        for take in (1, 2, 3):
            engine.speak(line(emotion=emotion, take=take))
        assert len({(call.prompt, call.speed) for call in worker.model.calls}) == 3, emotion


def test_retakes_go_through_a_speaker_s_clips_whatever_their_rate(rig):
    write_bank(rig.folder, [A, A | {"audio": "best.wav", "seconds": 7, "rate": 48_000}])
    rig.start()
    assert [rig.engine().speak(line(take=take)).source for take in (1, 2)] == ["best.wav", "a.wav"]


def test_work_is_spread_and_a_lost_or_broken_worker_costs_no_take(rig):
    lost, broken, sound = (rig.start() for _ in range(3))
    engine = rig.engine()
    for _ in range(6):
        engine.speak(line())
    assert [len(worker.model.calls) for worker in rig.workers] == [2, 2, 2]
    lost.close()
    broken.model.on_speech = fail
    for _ in range(6):
        assert hear(engine.speak(line()).clip.encode()) == "I got the letter."
    assert [len(worker.model.calls) for worker in rig.workers] == [2, 3, 8]

    sound.close()
    with pytest.raises(BadOutput, match=r"answered 500: .*CUDA error"):
        engine.speak(line())
    broken.close()
    with pytest.raises(BackendDown, match=f"Cannot reach 'cosy' at {lost.url}.*tonewright worker cosyvoice"):
        engine.speak(line())


def test_a_worker_that_hangs_is_given_up_on(rig):
    worker, released = rig.start(), threading.Event()
    worker.model.on_speech = lambda call: released.wait() and None
    engine = rig.engine()
    assert engine.fingerprint
    engine._pool._workers = [WorkerClient("cosy", worker.url, None, 0.1)]  # only now: a slow machine must get /info
    with pytest.raises(BadOutput, match=r"`timeout` of 0\.1 s"):
        engine.speak(line())
    released.set()


def test_a_worker_that_restarts_is_waited_for(rig, monkeypatch):
    first, engine = rig.start(), rig.engine(retries=1)
    engine.speak(line())
    first.close()
    monkeypatch.setattr(engine.pace, "wait", lambda seconds: seconds and rig.start(port=first.port))
    engine.speak(line())
    assert len(rig.workers[1].model.calls) == 1


@pytest.mark.parametrize("other", [{"version": 2}, {"weights": "tuned"}])
def test_two_models_are_never_mixed(rig, other):
    first, second = rig.start(), rig.start(**other)
    with pytest.raises(BackendDown, match=f"{second.url} serves .* but this run began with CosyVoice3"):
        rig.engine().speak(line())
    assert first.model.calls == second.model.calls == []

    engine = rig.engine(base_url=first.url)
    engine.speak(line())
    first.close()
    rig.start(port=first.port, **other)
    with pytest.raises(BackendDown, match="but this run began with"):
        engine.speak(line())


def test_a_stated_model_is_held_to_and_keeps_the_keys(rig):
    revision = rig.start().info["revision"]
    pinned = rig.engine(model="CosyVoice3", revision=revision, base_url=closed_port_url())
    assert pinned.fingerprint == rig.engine().fingerprint
    for stated in ({"model": "CosyVoice2"}, {"revision": "0123"}, {"model": "CosyVoice3", "revision": "0123"}):
        with pytest.raises(BackendDown, match=f"serve CosyVoice3, revision {revision}"):
            rig.engine(**stated).speak(line())


def test_a_key_is_sent_and_a_wrong_one_stops_the_run(rig, monkeypatch):
    monkeypatch.setenv("WORKER_KEY", "s3cret")
    rig.start(api_key_env="WORKER_KEY")
    with pytest.raises(BackendDown, match=r"401.*api_key_env"):
        rig.engine().speak(line())
    with pytest.raises(BadInput, match="UNSET_WORKER_KEY, holds no key"):
        rig.engine(api_key_env="UNSET_WORKER_KEY").check_ready()


def test_rows_name_what_answered_and_work_is_kept_until_it_is_remade(rig, project, server, monkeypatch):
    monkeypatch.setenv("WORKER_KEY", "s3cret")
    first = rig.start(2, api_key_env="WORKER_KEY")
    rig.use_in(project, api_key_env="WORKER_KEY")
    project.build(train=2)
    named = {(s["model"], s["revision"], s["served_model"], s["family"]) for s in speech_steps(project)}
    assert named == {("CosyVoice2", first.info["revision"], "model-0", "cosyvoice")}
    assert {step["seed"] for step in speech_steps(project)} == {call.seed for call in first.model.calls}
    assert {step["source"] for step in speech_steps(project)} == {"a.wav", "b.wav"}
    assert all(turn["transcript"] == turn["text"] for row in project.rows() for turn in turns(row))
    assert "CC0" in (project.out / "README.md").read_text()
    assert "s3cret" not in json.dumps([project.manifest(), speech_steps(project)])

    server.calls()
    first.close()
    write_bank(rig.folder, [A, B, A | {"audio": "c.wav", "speaker": "c"}])
    project.build()
    assert server.calls() == NO_CALLS

    second = rig.start(3, port=first.port)
    project.build()
    assert {step["model"] for step in speech_steps(project)} == {"CosyVoice2"}
    project.build(remake=["train"])
    assert {step["model"] for step in speech_steps(project)} == {"CosyVoice3"}
    assert (len(second.model.calls), server.calls()["llm"]) == (10, 0)


def test_with_no_worker_a_build_stops_and_keeps_its_scripts(rig, project, server):
    rig.use_in(project, base_url=closed_port_url())
    with pytest.raises(api.StoppedShort, match="Cannot reach 'cosy'"):
        project.build(train=1)
    assert server.calls()["llm"] == 1
    rig.start()
    rig.use_in(project)
    project.build()
    assert server.calls() == {"llm": 0, "tts": 0, "asr": 5}
