"""The limits that docs/inputs.md states, and what a spec's names and templates cannot reach."""

import csv
import json

import numpy as np
import pytest
import soundfile
from support.standin import tone, wav

from tonewright import api
from tonewright.config.loader import load_spec
from tonewright.cues.bank import read_sounds
from tonewright.files.text import parse_json
from tonewright.prompts.template import Prompt
from tonewright.recipes.common.topics import read_topics
from tonewright.schemas.cues import Cues
from tonewright.tts.voice_bank.bank import read_bank

SPLITS = "splits: {train: {size: 1}}\n"


def sparse(path, mb):
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        file.truncate(mb * 2**20 + 1)
    return path


def verdict(folder, name):
    (folder / "clips.csv").write_text(f"audio\n{name}\n")
    (result,) = api.check(folder / "clips.csv")
    return result["reasons"], result["details"][0]


@pytest.mark.parametrize(
    ("read", "name", "mb"),
    [
        (load_spec, "spec.yaml", 2),
        (Prompt, "mine@1.jinja", 1),
        (read_topics, "topics.txt", 16),
        (api.check, "clips.csv", 512),
        (lambda path: read_bank(path.parent), "a.wav", 512),
        (lambda path: read_sounds(Cues(sounds=path.parents[1])), "cough/a.wav", 512),
    ],
)
def test_a_file_past_its_limit_is_refused(tmp_path, read, name, mb):
    with pytest.raises(api.BadInput, match=f"larger than (the limit of )?{mb} MB"):
        read(sparse(tmp_path / name, mb))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"name: &a {'x' * 100_000}\ntopics: [{'*a,' * 30}]", "line 3: a spec may hold .* 2 MB, aliases included"),
        ("a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(30)), "line 21: .* nested 20 deep"),
        ("name: &a [*a]", "line 2: a spec may hold"),
        ("name: *nowhere", "line 2: not valid YAML: found undefined alias"),
        ("name: " + "[" * 20 + "]" * 20, "nested 20 deep"),
        ("name: " + "[" * 19 + "]" * 19, "name: should be a valid string"),
        ("topics: ~no-such-user/topics.txt", "line 2: topics.*unknown user's home"),
        ("name:\xa0mine\nseed: 1", "Look for a no-break space"),
        ("name: !!bool maybe", "not valid YAML"),
    ],
    ids=lambda value: value[:20],
)
def test_a_spec_that_is_too_large_or_odd_is_refused(tmp_path, text, message):
    (tmp_path / "spec.yaml").write_text(SPLITS + text, "utf-8")
    with pytest.raises(api.BadInput, match=message):
        load_spec(tmp_path / "spec.yaml")


@pytest.mark.parametrize("depth", [64, 100_000])
def test_json_may_nest_64_deep(tmp_path, depth):
    line = '{{"audio": "gone.wav", "notes": {}}}'.format
    (path := tmp_path / "clips.jsonl").write_text(line("[" * 63 + "]" * 63))
    assert api.check(path)[0]["reasons"] == ["missing_file"]
    path.write_text(line("[" * depth + "]" * depth))
    with pytest.raises(api.BadInput, match=r"line 1: .*nested over 64 deep"):
        api.check(path)


def test_brackets_inside_json_strings_are_not_nesting():
    value = {"text": '\\"' + "[" * 100, "more": ["{" * 100]}
    assert parse_json(json.dumps(value)) == value


@pytest.mark.parametrize(
    ("frames", "rate", "cause"), [(600_001, 1000, "longer than 600 s"), (99, 10, "10 Hz"), (99, 10**6, "1,000,000 Hz")]
)
def test_a_clip_past_a_limit_is_not_decoded(tmp_path, monkeypatch, frames, rate, cause):
    soundfile.write(tmp_path / "a.wav", np.zeros(frames), rate)
    monkeypatch.delattr("tonewright.audio.decoder._frames")
    reasons, detail = verdict(tmp_path, "a.wav")
    assert reasons == ["unreadable"]
    assert cause in detail


def test_a_small_file_cannot_claim_gigabytes_of_samples(tmp_path):
    soundfile.write(path := tmp_path / "a.flac", np.zeros((10, 8)), 384_000)
    data = bytearray(path.read_bytes())
    data[22:26] = (384_000 * 599).to_bytes(4)  # the length in its header
    path.write_bytes(data)
    assert "longer than 87 s, the limit for 8 channels" in verdict(tmp_path, "a.flac")[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{{ cycler.__init__.__globals__ }}", "unsafe"),
        ("{{ '{0.__class__.__mro__}'.format(history) }}", "unsafe"),
        ("{{ (history | attr('__class__')).__mro__ }}", "unsafe"),
        ("{% set leak = history.__class__.__mro__ %}\n### user\nHi", "unsafe"),
        ("{{ history.append(1) }}", "unsafe"),
        ("{% import 'mine@1.jinja' as other %}", "no loader"),
        ("{{ range(10 ** 9) | sum }}", "Range too big"),
        ("{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}", "recursion"),
        ("{{ " + "(" * 2000 + "1" + ")" * 2000 + " }}", "nested too deeply"),
        ("{% for _ in history %}" * 30 + "Hi" + "{% endfor %}" * 30, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_template_stays_in_the_sandbox(tmp_path, text, message):
    (tmp_path / "mine@1.jinja").write_text(text)
    with pytest.raises(api.BadInput, match=message):
        Prompt(tmp_path / "mine@1.jinja").render({"history": []})


@pytest.mark.parametrize(
    "text",
    [
        "{% set r = range(99999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}",
        "{% macro m(n) %}{% if n %}{{ m(n - 1) }}{{ m(n - 1) }}{% endif %}{% endmacro %}{{ m(60) }}",
        "{% for a in range(99999) %}" + "word " * 100 + "{% endfor %}",
        "{% set all %}{% for a in range(99999) %}" + "word " * 100 + "{% endfor %}{% endset %}Hi",
        "{% set n = namespace(s='x') %}{% for a in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
        "{{ 'x' * 10 ** 11 }}",
        "{{ 9 ** (9 ** 9) }}",
        "{{ 'x' | center(100000000000) }}",
        "{{ 'x'.ljust(100000000000) }}",
        "{{ '%99999999999d' % 1 }}",
        "{{ '{:99999999999}'.format(1) }}",
        "{{ ('x' * 999999).replace('x', 'y' * 999999) }}",
    ],
    ids=lambda value: value[:30],
)
def test_a_template_that_runs_or_grows_without_end_is_stopped(tmp_path, monkeypatch, text):
    monkeypatch.setattr("tonewright.prompts.limits.MAX_SECONDS", 0.2)
    (tmp_path / "mine@1.jinja").write_text(text)
    with pytest.raises(api.BadInput, match=r"than the limit of (0.2 s|1,000,000 characters)"):
        Prompt(tmp_path / "mine@1.jinja").render({})


def test_a_split_may_have_ten_million_rows(tmp_path):
    (path := tmp_path / "spec.yaml").write_text("splits: {train: {size: 10000000}}")
    assert load_spec(path).spec.splits["train"].size == 10**7
    path.write_text("splits: {train: {size: 10000001}}")
    with pytest.raises(api.BadInput, match=r"line 1: splits.train.size: .*at most 10,000,000 rows"):
        api.plan(path)


def test_no_name_writes_outside_the_output_folder(project, monkeypatch):
    (home := project.folder / "a/b/c/d/e/f").mkdir(parents=True)
    monkeypatch.chdir(home)
    up, absolute = "../../../../up", str(project.folder / "absolute")
    words = "I left the keys on the table."
    (project.folder / "a.wav").write_bytes(wav(tone(words, 2)))
    with (project.folder / "rows.csv").open("w") as file:
        csv.writer(file).writerows(
            [["audio", "text", "id", "speaker", "group", "topic"], ["a.wav", words, up, absolute, up, up]]
        )
    project.tts["voices"] = [f"{name}{n}" for name in (up, absolute) for n in range(2)]
    project.spec |= {"name": up, "topics": [up], "llms": {up: project.llm}, "tts": {absolute: project.tts}}
    project.spec["splits"]["real"] = {"source": {"path": "rows.csv", "origin": up}}
    spec, project.out = project.save(train=1), home / "dataset"
    before = set(project.folder.rglob("*"))

    assert api.build(spec, project.out)["splits"] == {"train": 1, "real": 1}
    outputs = [project.out, home / "lhotse", home / "swift"]
    api.export(project.out, "lhotse", outputs[1])
    api.export(project.out, "swift", outputs[2])
    made = set(project.folder.rglob("*")) - before
    assert [path for path in made if not any(map(path.is_relative_to, outputs))] == []

    for key, value in (("splits", {up: {"size": 1}}), ("prompts", {"script": up})):
        project.spec[key], kept = value, project.spec.get(key)
        with pytest.raises(api.BadInput, match=r"a split's name is|unknown prompt"):
            api.plan(project.save())
        project.spec[key] = kept
