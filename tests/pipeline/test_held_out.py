"""What `held_out` refuses in the plan, how it divides voices and topics, and what it does about published rows."""

import json

import pytest
from support.project import Project
from support.standin import StandIn, completion

from tonewright import api
from tonewright.backends.families import families_of, family_of, hashed_family
from tonewright.config.loader import load_spec
from tonewright.pipeline.planning.plan import make_plan
from tonewright.pipeline.planning.separation.published_usage import PublishedUsage, check_published
from tonewright.schemas.speakers import speaker_keys
from tonewright.store.dataset import require_manifest
from tonewright.store.shards import read_rows
from tonewright.tts.openai_compatible import OpenAITTS


def planned(project, **options):
    return make_plan(load_spec(project.save()), **options)


def voices(plan, split):
    return {voice.name for offered in plan.splits[split].sampler.voices.values() for voice in offered}


@pytest.mark.parametrize(
    ("section", "train", "test", "family"),
    [
        ("llms", "deepseek-ai/DeepSeek-R1-Distill-Qwen-32B", "Qwen/Qwen3-32B", "qwen"),
        ("llms", "Llama-3.3-70B", "deepseek-r1-distill-llama-70b", "llama"),
        ("llms", "ft:gpt-4.1:deepseek-team::x", "gpt-4o", "gpt"),
        ("tts", "Qwen3-TTS", "Qwen3-Omni", "qwen"),
    ],
)
def test_models_with_any_family_in_common_cannot_be_held_out(draft, section, train, test, family):
    draft.hold_everything_out()
    for settings, model in zip(draft.spec[section].values(), (train, test), strict=True):
        settings["model"] = model
    with pytest.raises(api.BadInput, match=rf"splits\.test\.held_out: .*both of the family '{family}'"):
        planned(draft)


@pytest.mark.parametrize(
    ("model", "stated", "families", "recorded", "hashed"),
    [
        ("DeepSeek-R1-0528-Qwen3-8B", None, {"deepseek", "qwen"}, "deepseek", "deepseek"),
        ("DeepSeek-R1-0528-Qwen3-8B", "deepseek", {"deepseek", "qwen"}, "deepseek", "deepseek"),
        ("ft:gpt-4.1:deepseek-team::x", None, {"gpt"}, "gpt", "deepseek"),
        ("GPT-SoVITS", None, {"gpt-sovits"}, "gpt-sovits", "gpt"),
        ("Qwen2.5-7B.llamafile", None, {"qwen"}, "qwen", "qwen"),
        ("tts-1", "Kokoro", {"kokoro"}, "kokoro", "kokoro"),
    ],
)
def test_a_name_is_read_whole_and_its_fingerprint_stays(model, stated, families, recorded, hashed):
    assert [read(model, stated) for read in (families_of, family_of, hashed_family)] == [families, recorded, hashed]


@pytest.mark.parametrize(
    ("one", "other"),
    [("7", "7.0"), ("7", "07"), ("Jos\u00e9", "Jose\u0301"), ("p 225", "p_225"), ("af_bella", "af_bella(2)+af_sky")],
)
def test_one_speaker_under_two_names_stays_on_one_side(draft, one, other):
    draft.hold_everything_out()
    draft.tts["voices"], draft.spec["tts"]["other"]["voices"] = [one], [other]
    with pytest.raises(api.BadInput, match="Add more voices"):
        planned(draft)

    draft.tts["voices"] += ["spare"]
    draft.spec["tts"]["other"]["voices"] += ["extra"]
    plan = planned(draft, partition={"voice": {one.lower(): ""}})
    assert (voices(plan, "train"), voices(plan, "test")) == ({one, "spare"}, {"extra"})
    plan = planned(draft, partition={"voice": {one.lower(): "test"}})
    assert (voices(plan, "train"), voices(plan, "test")) == ({"spare"}, {other, "extra"})


@pytest.mark.parametrize(("one", "other"), [("7", "70"), ("7", "7.5"), ("1_23", "12_3"), ("राम", "रमा"), ("+", "-")])
def test_different_speakers_stay_different(one, other):
    assert not speaker_keys(one) & speaker_keys(other)


def test_a_held_out_llm_may_not_judge_but_the_training_one_may(draft):
    draft.hold_everything_out()
    draft.qc["judge"] = draft.llm | {"model": "qwen2.5-7b"}
    with pytest.raises(api.BadInput, match=r"qc\.judge: test holds out llm.*'qwen'"):
        planned(draft)
    draft.qc["judge"] = "writer"
    assert planned(draft).backends.judge.family == "deepseek"


def ablation(project):
    project.hold_everything_out()
    test = {"size": 2, "llms": "other", "tts": "speaker", "held_out_from": "train"}
    project.spec["splits"] = {
        "train": {"size": 2, "llms": "writer", "tts": "speaker"},
        "test_llm": test | {"held_out": ["llm"]},
        "test_voice": test | {"llms": "writer", "held_out": ["voice", "topic"]},
        "test_all": test | {"held_out": ["llm", "voice", "topic"]},
    }


def test_tests_held_out_from_train_share_with_each_other(project):
    ablation(project)
    plan = planned(project)
    for drawn in (lambda split: voices(plan, split), lambda split: set(plan.splits[split].sampler.topics)):
        assert drawn("train") == drawn("test_llm") and drawn("test_voice") == drawn("test_all")
        assert not drawn("train") & drawn("test_all")
    project.build()
    audit = api.audit(project.out)
    assert audit["ok"] and audit["held_out_from"]["test_llm"] == ["train"]
    assert ("llm", ["test_llm", "test_all"]) in [(entry["kind"], entry["splits"]) for entry in audit["overlap"]]
    assert "| llm (from train) |" in (project.out / "README.md").read_text()
    assert set(require_manifest(project.out).promises().pairs("llm")) == {("test_llm", "train"), ("test_all", "train")}

    replies = project.folder / "replies.jsonl"
    grades = [{"id": row["id"], "target": 1, "grade": 1} for row in project.rows()]
    replies.write_text("\n".join(map(json.dumps, grades)))
    gaps = {(gap["in_generator"], gap["held_out"]) for gap in api.evaluate(project.out, replies, "grades")["gaps"]}
    assert gaps >= {("train", "test_llm"), ("train", "test_voice"), ("train", "test_all")}

    api.resplit(project.out, "test_llm", project.folder / "new", tts="other")
    promises = require_manifest(project.folder / "new").promises()
    assert promises.pairs("tts") == [("test_llm", "train")]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"held_out_from": None}, "both of the family 'qwen'.*`held_out_from`"),
        ({"held_out_from": "trian"}, "held_out_from: 'trian' is not another split; did you mean 'train'"),
        ({"held_out_from": "test_llm"}, "'test_llm' is not another split"),
        ({"held_out": []}, "held_out_from: this needs `held_out`"),
        ({"llms": "writer"}, "both of the family 'deepseek'"),
    ],
)
def test_a_wrong_held_out_from_is_refused(draft, change, message):
    ablation(draft)
    draft.spec["splits"]["test_llm"] |= change
    with pytest.raises(api.BadInput, match=message):
        planned(draft)


def answer_once_as(server, model):
    waiting = [model]

    def on_chat(request, reply):
        return completion(reply, model=waiting.pop()) if waiting and "Qwen" in request["model"] else None

    server.on_chat = on_chat


def test_a_reply_from_the_other_sides_model_is_rejected_before_speech(project, server):
    project.hold_everything_out()
    answer_once_as(server, "deepseek-reasoner")
    summary = project.build(train=1, test=1)
    assert (summary["splits"], summary["rejected"]) == ({"train": 1, "test": 1}, {"wrong_model": 1})
    assert server.calls()["tts"] == sum(1 + len(row["responses"]) for row in project.rows())
    [reject] = project.rows("rejects")
    assert [step["served_model"] for step in reject["provenance"]] == ["deepseek-reasoner"]
    assert api.audit(project.out)["ok"]


def test_a_take_from_the_other_sides_engine_is_made_again(project, server, monkeypatch):
    project.hold_everything_out()
    speak = OpenAITTS.speak

    def misrouted(engine, line):
        speech = speak(engine, line)
        is_wrong = engine.name == "other" and line.take == 1
        return type(speech)(**vars(speech) | {"served_model": "qwen3-tts"}) if is_wrong else speech

    monkeypatch.setattr(OpenAITTS, "speak", misrouted)
    project.build(train=1, test=1)
    steps = [step for step in project.rows()[-1]["provenance"] if step["target"] == "query" and step["take"]]
    assert [(step["stage"], step["outcome"]) for step in steps[:2]] == [("tts", "wrong_model"), ("tts", "passed")]
    assert api.audit(project.out)["ok"]


def test_the_card_credits_the_model_that_answered(project, server):
    project.llm["licence"] = "MIT"
    server.on_chat = lambda request, reply: completion(reply, model="Qwen3-32B")
    project.build(train=1)
    credits = [(c["model"], c["licence"]) for c in project.manifest()["credits"] if c["stage"] == "llm"]
    assert credits == [("Qwen3-32B", None)]


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """Two splits from one LLM and TTS, with nothing held out."""
    server = StandIn()
    project = Project(tmp_path_factory.mktemp("published"), server.url)
    project.spec["topics"] = ["stamps", "trains"]
    project.build(train=1, dev=1)
    server.close()
    manifest = require_manifest(project.out)
    return [row for shard in manifest.shards for row in read_rows(project.out, shard)]


def usage_of(rows):
    usage = PublishedUsage()
    for row in rows:
        usage.add(row)
    return usage


def test_a_new_held_out_split_gets_only_what_published_rows_do_not_use(draft, published):
    train = published[0]
    draft.spec["topics"] = ["stamps", "trains"]
    draft.spec["splits"]["test"] = {"size": 1, "held_out": ["voice", "topic"]}
    for seed in range(8):
        draft.spec["seed"] = seed
        plan = planned(draft, usage=usage_of([train]))
        assert not voices(plan, "test") & {turn.voice for _, turn in train.turns()}
        assert {*plan.splits["test"].sampler.topics} == {"stamps", "trains"} - {train.topic}
        check_published(plan, plan.usage)
    draft.spec["topics"] = [train.topic]
    with pytest.raises(api.BadInput, match="Add more topics"):
        planned(draft, usage=usage_of([train]))


def test_a_promise_that_published_rows_break_is_refused_with_the_remedy(draft, published):
    draft.hold_everything_out()
    draft.spec["splits"]["dev"] = draft.spec["splits"].pop("test") | {"held_out": ["llm"]}
    remedy = r"splits\.dev\.held_out: .*rows of both use the LLM family 'deepseek'.*--remake dev.*tonewright drop"
    with pytest.raises(api.BadInput, match=remedy):
        planned(draft, usage=usage_of(published))
    remade = usage_of(published[:1])
    check_published(planned(draft, usage=remade), remade)


@pytest.mark.parametrize("axis", ["llm", "tts"])
def test_a_new_split_may_not_hold_out_what_wrote_or_spoke_a_split_that_left_the_spec(draft, published, axis):
    draft.spec["splits"] = {"test": {"size": 1, "held_out": [axis]}}
    usage = usage_of(published[:1])
    with pytest.raises(api.BadInput, match="published rows of train and the new rows of test would both use the"):
        check_published(planned(draft, usage=usage), usage)
