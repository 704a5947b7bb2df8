"""A bad spec is refused with its key and line; a good one is read however it was saved."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tonewright import api
from tonewright.backends.families import family_of

SPLITS = "splits:\n  train: {size: 4}\n"
TWO = "splits:\n  train: {size: 4, llms: [a]}\n  test: {size: 4, llms: [b], held_out: [llm]}\n"
BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 9)}]\n" for old, new in zip("abcdefgh", "bcdefghi", strict=True)
)


def llms(a, b):
    return f"llms:\n  a: {{kind: openai, model: {a}}}\n  b: {{kind: openai, model: {b}}}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SPLITS + "sead: 1\n", "line 3: sead: unknown key; did you mean 'seed'?"),
        ("splits:\n  train:\n    sise: 4\n", "line 3: splits.train.sise: unknown key; did you mean 'size'?"),
        ("splits:\n  train:\n    size: -1\n", "line 3: splits.train.size: should be greater than or equal to 1"),
        ("splits:\n  train: {size: true}\n", "line 2: splits.train.size: should be a valid integer"),
        ("splits:\n  train: 4\n", "line 2: splits.train: should be a mapping"),
        ("splits:\n  my-split: {size: 4}\n", "line 2: splits.my-split: a split's name is"),
        ("splits:\n  ../up: {size: 4}\n", "line 2: splits.../up: a split's name is"),
        ("name: x\n", "line 1: splits: this key is required"),
        ("", "line 1: a spec is a mapping"),
        (SPLITS + "splits: {}\n", 'line 3: not valid YAML: found duplicate key "splits"'),
        (SPLITS + "labels: [a\nseed: 1\n", "line 4: not valid YAML"),
        (SPLITS + "name: !!python/object/apply:os.getcwd []\n", "line 3: not valid YAML"),
        (SPLITS + BOMB, "a spec may hold 100,000 values"),
        (SPLITS + "name: &x [*x]\n", "a spec may hold 100,000 values"),
        (SPLITS + "name: " + "[" * 5000, "nested 20 deep"),
        (
            SPLITS + "labels:\n  emotion:\n  - sad\n  - hapy\n",
            "line 6: labels.emotion[1]: unknown label 'hapy'; did you mean 'happy'?",
        ),
        (SPLITS + "labels: {emotion: [sad, Sadness]}\n", "'sad' is listed twice"),
        (SPLITS + "labels: {emotion: [fearful]}\n", "line 3: labels.emotion: 'kokoro' cannot render fearful"),
        (SPLITS + "labels: {age: [child]}\n", "line 3: labels.age: 'kokoro' has no child voice"),
        (SPLITS + "labels: {event: [cough]}\n", "line 3: labels.event: nothing renders the event 'cough'"),
        (SPLITS + "languages: [fr]\n", "line 3: languages: the graded recipe has no 'fr'"),
        (SPLITS + "topics: gone.txt\n", "line 3: topics: Cannot read"),
        (SPLITS + "topics: []\n", "line 3: topics: must be a list of topics"),
        (SPLITS + "recipe: grade\n", "line 3: recipe.kind: unknown kind 'grade'; did you mean 'graded'?"),
        (SPLITS + "prompts: {script: graded@9}\n", "line 3: prompts.script: unknown prompt 'graded@9'"),
        (SPLITS + "qc:\n  max_error_rate: 5\n", "line 4: qc.max_error_rate: should be less than or equal to 1"),
        (
            SPLITS + "qc:\n  max_error_rate: {en: 5}\n",
            "line 4: qc.max_error_rate.en: should be less than or equal to 1",
        ),
        (
            SPLITS + "qc:\n  asr:\n    kind: whisper\n    modle: x\n",
            "line 6: qc.asr.modle: unknown key; did you mean 'model'?",
        ),
        (SPLITS + "llms:\n  a: {model: x}\n", "line 4: llms.a: needs a `kind`"),
        (SPLITS + "llms:\n  a: {kind: openai}\n", "line 4: llms.a.model: this key is required"),
        (SPLITS + "llms:\n  a: {kind: embedded, model: ./gone}\n", "gone does not exist"),
        (SPLITS + "llms:\n  a: {kind: openai, model: x, base_url: 'localhost:80'}\n", "llms.a.base_url: must be a URL"),
        (SPLITS + "llms:\n  a: {kind: openai, model: x, base_url: 'http://u:sk-1@localhost'}\n", "no credentials"),
        (SPLITS + "llms:\n  a: {kind: openai, model: x, api_key_env: sk-1}\n", "not the key itself"),
        (SPLITS + "tts:\n  k: {kind: kokoro, voices: [adler]}\n", "did you mean 'alder'?"),
        (
            SPLITS + "tts:\n  t: {kind: openai, base_url: 'http://127.0.0.1:9', model: m, voices: [a]}\n",
            "'t' cannot render angry, happy, sad",
        ),
        ("splits:\n  train: {size: 4, llms: [smolm]}\n", "line 2: splits.train.llms: 'smolm' is not in `llms`"),
        (SPLITS + "  test: {size: 1, held_out: [tts]}\n", "line 3: splits.test.held_out: test holds out tts"),
        (SPLITS + "  test: {size: 1, held_out: [topic]}\ntopics: [work, Work!]\n", "Add more topics"),
        (SPLITS + "  test: {size: 1, held_out: [voice]}\ntts: {k: {kind: kokoro, voices: elm}}\n", "Add more voices"),
        (TWO + llms("deepseek-flash", "deepseek-ai/DeepSeek-V3"), "both of the family 'deepseek'"),
        (TWO + llms("qwen3", "Qwen3, family: other"), "both of the family 'qwen'"),
        (SPLITS + "  test: {size: 1, held_out: [prompt], prompts: {script: graded@1}}\n", "shares the family 'graded'"),
        (SPLITS + "tts: {p: piper}\n", "'p' cannot render angry, happy, sad; it renders neutral"),
        (TWO + llms("qwen3", "house-model, family: Qwen3"), "both of the family 'qwen'"),
        (
            SPLITS + "tts:\n  a: {kind: openai, base_url: 'http://127.0.0.1:9', model: m, voices: [x]}\n"
            "  b: {kind: openai, base_url: 'http://127.0.0.1:9', model: m, voices: [{name: x, speaker: y}]}\n",
            "'x' has another `speaker`",
        ),
        (TWO + llms("qwen3", "house-model"), "line 6: llms.b: test holds out llm, but the family of 'house-model'"),
    ],
    ids=lambda value: value[-40:],
)
def test_a_bad_spec_names_its_fault(tmp_path, text, message):
    (tmp_path / "spec.yaml").write_text(text)
    with pytest.raises(api.BadInput) as refusal:
        api.plan(tmp_path / "spec.yaml")
    assert message in str(refusal.value)
    assert "sk-1" not in str(refusal.value)


@pytest.mark.parametrize(
    "fault",
    [
        {"sead": 1},
        {"labels": {"scene": ["rain"]}},
        {"llms": {"a": {"kind": "openai", "model": "m", "api_key_env": "UNSET_KEY"}}},
    ],
)
def test_a_bad_spec_exits_2_before_prefect_or_a_model_is_imported(draft, fault):
    draft.spec = {"splits": {"train": {"size": 1}}} | fault
    command = [sys.executable, "-X", "importtime", "-m", "tonewright", "build", draft.save(), "--out", draft.out]
    result = subprocess.run(command, capture_output=True, text=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 2
    assert "pydantic" in imported
    assert not imported & {"prefect", "openai", "onnxruntime", "ctranslate2", "xllamacpp", "torch"}
    assert not draft.out.exists()


def test_a_spec_and_its_topic_file_are_read_as_saved(tmp_path):
    (tmp_path / "topics.txt").write_bytes("the café\r\n\r\n  a friend’s dog \r\nThe Café\r\n".encode("cp1252"))
    (tmp_path / "spec.yaml").write_bytes(
        f"name: née\ntopics: topics.txt\n{SPLITS}".replace("\n", "\r\n").encode("cp1252")
    )
    plan = api.plan(tmp_path / "spec.yaml")
    assert (plan["name"], plan["splits"]["train"]["topics"]) == ("née", ["the café", "a friend’s dog"])


def test_init_writes_a_spec_that_plans_and_never_overwrites(tmp_path):
    spec = api.init(tmp_path / "new")["spec"]
    assert api.plan(spec)["splits"]["test"]["held_out"]
    Path(spec).write_text("mine")
    with pytest.raises(api.BadInput, match="already exists"):
        api.init(tmp_path / "new")
    assert Path(spec).read_text() == "mine"


def test_the_demo_has_one_dialogue_an_emotion_and_held_out_voices():
    train, test = api.plan("demo")["splits"].values()
    assert train["labels"] == test["labels"] == {"emotion": {"neutral": 1, "happy": 1, "sad": 1, "angry": 1}}
    assert not set(train["voices"]) & set(test["voices"])


@pytest.mark.parametrize("seed", range(12))
def test_both_genders_are_on_both_sides_whatever_their_ages(draft, seed):
    draft.tts["voices"] = [{"name": g + a, "gender": g, "age": a} for g in "fm" for a in ("adult", "old")]
    draft.spec |= {"seed": seed, "splits": {"train": {"size": 1}, "test": {"size": 1, "held_out": "voice"}}}
    for split in api.plan(draft.save())["splits"].values():
        assert [voice[0] for voice in split["voices"]] == ["f", "m"]


def test_the_plan_prices_its_calls_and_sends_nothing(draft, server):
    draft.tts["price"] = 1_000_000
    plan = api.plan(draft.save(train=10))
    assert (plan["calls"], plan["cost"]) == ({"llm": 10, "tts": 50, "asr": 50, "emotion": 0}, 50 * 110)
    assert not server.requests


@pytest.mark.parametrize(
    ("model", "family"),
    [
        ("deepseek-ai/DeepSeek-R1-Distill-Qwen-7B", "deepseek"),
        ("Qwen/Qwen3-32B-AWQ", "qwen"),
        ("qwen3-tts", "qwen-tts"),
        ("meta-llama/Meta-Llama-3.1-8B", "llama"),
        ("ollama/mixtral:8x7b", "mistral"),
        ("gpt-4o-mini", "gpt"),
        ("gpt-neox-20b", None),
        ("gpt-4o-mini-tts", "openai-tts"),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "smollm"),
        ("ollama/house-model", None),
    ],
)
def test_a_family_is_told_from_the_name(model, family):
    assert family_of(model) == family


def test_another_package_can_add_a_kind(draft, tmp_path):
    (tmp_path / "extra_asr.py").write_text("from tonewright.qc.asr.openai_compatible import OpenAIASR as Extra\n")
    (tmp_path / "extra_asr-1.dist-info").mkdir()
    (tmp_path / "extra_asr-1.dist-info/METADATA").write_text("Name: extra-asr\nVersion: 1\n")
    (tmp_path / "extra_asr-1.dist-info/entry_points.txt").write_text("[tonewright.asr]\nextra = extra_asr:Extra\n")
    draft.qc["asr"]["kind"] = "extra"
    command = [sys.executable, "-m", "tonewright", "plan", draft.save(), "--json"]
    assert json.loads(subprocess.check_output(command, cwd=tmp_path))["calls"]["asr"] == 20
