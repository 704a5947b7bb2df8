"""What every protocol shares: accounting for replies, breakdowns, gaps and comparisons."""

import json

import pytest
from support.project import run
from support.scoring import dataset, graded, lines, values

from tonewright import api


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    rows = [graded(id, split="dev") for id in "ab"] + [graded(id, llm="qwen", tts="kokoro") for id in "cd"]
    return dataset(tmp_path_factory.mktemp("graded"), rows, test=["llm", "tts", "topic"])


def grades(path, **given):
    records = [{"id": id, "target": n, "grade": g} for id, all in given.items() for n, g in enumerate(all, 1)]
    return lines(path, records)


def test_the_gap_to_held_out_generators_is_a_figure_of_its_own(data, tmp_path):
    found = api.evaluate(data, grades(tmp_path / "r", a="1234", b="1233", c="1111", d="1211"), "grades")
    assert found["splits"] == ["dev", "test"]
    assert {name: s["accuracy"]["value"] for name, s in found["by"]["llm"].items()} == {
        "deepseek": 7 / 8,
        "qwen": 3 / 8,
    }
    assert found["by"]["tts"]["kokoro"] == found["by"]["split"]["test"]
    [gap] = found["gaps"]
    assert (gap["in_generator"], gap["held_out"], gap["differs_in"]) == ("dev", "test", ["llm", "tts", "topic"])
    assert gap["scores"]["accuracy"] == {"value": 0.5, "ci": [0.25, 0.75], "of": [7 / 8, 3 / 8]}


def test_every_item_and_every_reply_is_accounted_for(data, tmp_path):
    records = [
        {"id": "c", "target": "response-1", "text": "1"},
        {"id": "c", "target": "response-2", "text": "Hard to say."},
        {"id": "c", "target": "response-3", "text": " "},
        {"id": "c", "target": "response-9", "text": "1"},
        {"id": "a", "target": "response-1", "text": "1"},
        {"id": "stranger", "target": "response-1", "text": "1"},
    ]
    replies = lines(tmp_path / "r", records)
    found = api.evaluate(data, replies, "grades", split="test", out=tmp_path / "items.jsonl")
    counts = {"expected": 8, "scored": 1, "missing": 6, "unreadable": 1, "unscored": 0, "unknown": 2, "unused": 1}
    assert found["replies"] == counts
    assert (found["scores"]["accuracy"]["value"], found["scores"]["kappa"]["n"]) == (1 / 8, 1)
    told = " ".join(found["warnings"])
    assert all(name in told for name in ("6 of 8 items have no reply", "c/response-2", "stranger, c/response-9"))
    items = [json.loads(line) for line in (tmp_path / "items.jsonl").read_text().splitlines()]
    assert [item["state"] for item in items] == ["scored", "unreadable", *["missing"] * 6]

    skipped = api.evaluate(data, replies, "grades", split="test", skip_missing=True)
    assert (skipped["replies"], skipped["scores"]["accuracy"]["value"]) == (counts, 0.5)


def test_rows_of_one_group_are_resampled_together(tmp_path):
    together = dataset(tmp_path, [graded(id, group="one") for id in "ab"])
    found = api.evaluate(together, grades(tmp_path / "r", a="1234", b="1111"), "grades")
    assert found["scores"]["accuracy"] == {"value": 5 / 8, "ci": None, "n": 8, "groups": 1}


def test_the_command_compares_two_systems(data, tmp_path):
    ours, theirs = grades(tmp_path / "ours", c="1234", d="1234"), grades(tmp_path / "theirs", c="1244")
    command = ("evaluate", data, ours, "--protocol", "grades", "--against", theirs)
    comparison = json.loads(run(*command, "--json").stdout)["comparison"]
    assert (comparison["pairs"], comparison["replies"]["missing"]) == (8, 4)
    assert comparison["scores"]["accuracy"]["of"] == [1, 3 / 8]
    assert comparison["scores"]["accuracy"]["p_value"] == pytest.approx(0.5, abs=0.04)  # two groups, both one way
    shown = run(*command)
    assert shown.returncode == 0
    assert "0.625 [0.250, 1.000]" in shown.stdout
    assert f"Warning: {theirs}: 4 of 8 items have no reply" in shown.stdout
    assert not (data / ".work").exists()


def test_a_resplit_is_paired_with_its_source(project, tmp_path):
    project.spec["tts"]["other"] = project.tts | {"model": "cosyvoice3"}
    project.spec["splits"] = {"train": {"size": 2, "tts": "speaker"}, "test": {"size": 4, "tts": "speaker"}}
    project.build()
    new = tmp_path / "new"
    api.resplit(project.out, split="test", tts="other", out=new)
    query = "SELECT id, replaces, [r.grade FOR r IN responses] AS grades FROM dialogues WHERE split = 'test'"
    rows = api.sql(new, query)
    # The first row is graded all wrong on both sides, and the second only on the new one.
    wrong = [[5 - grade for grade in row["grades"]] for row in rows]
    before = {row["replaces"]: wrong[n] if n < 1 else row["grades"] for n, row in reversed([*enumerate(rows)])}
    after = {row["id"]: wrong[n] if n < 2 else row["grades"] for n, row in enumerate(rows)}
    before, after = grades(tmp_path / "before", **before), grades(tmp_path / "after", **after)

    found = api.evaluate(new, after, "grades", source=project.out, source_replies=before)
    [gap] = found["gaps"]
    assert (gap["paired"], gap["pairs"], gap["unpaired"], gap["differs_in"]) == (True, 16, 0, ["tts"])
    assert (values(gap["scores"])["accuracy"], gap["scores"]["accuracy"]["ci"][0]) == (0.25, 0)
    assert (list(found["by"]["llm"]), list(found["by"]["tts"])) == (["writer"], ["other"])
    with pytest.raises(api.BadInput, match="was not made by `resplit`"):
        api.evaluate(project.out, before, "grades", source=new, source_replies=after)
    with pytest.raises(api.BadInput, match="replaces a row of"):
        api.evaluate(new, after, "grades", source=new, source_replies=after)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("id,target,grade\nc,1,1\nc,response-1,2", {}, "line 3: 'c' is also answered on line 2"),
        ("id,target,grade\n,1,1", {}, "line 2: `id` is missing"),
        ("id,target,grade\nz,1,1", {}, r"No id in .* \(z\)"),
        ("id,target,grade\nc,0,1", {}, "Count from 1"),
        ("id,grade\nc,1", {}, "which response of c"),
        ("id,target,grade\nc,1,5", {}, "line 2: '5' is out of range"),
        ("id,target,mark\nc,1,1", {}, "reads the columns grade, text"),
        ("id,target,grade\nc,1,1", {"split": "tset"}, "did you mean 'test'"),
        ("id,target,grade\nc,1,1", {"split": "dev"}, "is in dev of"),
        ("id,target,grade\nc,1,1", {"protocol": "grade"}, "did you mean 'grades'"),
        ("id,text\nc,A", {"protocol": "choices"}, "has questions, which the `contrast` recipe makes"),
        ("id,audio\nc,gone.wav", {"protocol": "control"}, "line 2: `audio` names no file"),
        ("id,target,grade\nc,1,1", {"thresholds": {"jump": 1}}, "Only the coherence protocol"),
        ("id,target,grade\nc,1,1", {"source": "old"}, "together"),
    ],
)
def test_bad_input_is_refused(data, tmp_path, text, options, message):
    (tmp_path / "r.csv").write_text(text)
    with pytest.raises(api.BadInput, match=message):
        api.evaluate(data, tmp_path / "r.csv", **{"protocol": "grades"} | options)


def test_the_replies_are_never_overwritten(data, tmp_path):
    replies = grades(tmp_path / "r.jsonl", c="1234")
    with pytest.raises(api.BadInput, match="holds no replies"):
        api.evaluate(data, replies, "grades", out=replies)


def test_a_damaged_shard_is_named(tmp_path):
    [shard] = dataset(tmp_path, [graded("a")]).glob("data/*")
    shard.write_bytes(shard.read_bytes()[:-9])
    with pytest.raises(api.CheckFailed, match=shard.name):
        api.evaluate(tmp_path, grades(tmp_path / "r", a="1234"), "grades")


def test_rows_that_replace_one_original_are_not_paired(data, tmp_path):
    new = dataset(tmp_path, [graded(id, replaces="c") for id in "xy"])
    manifest = json.loads((new / "manifest.json").read_text())
    lines(new / "manifest.json", [manifest | {"resplit": {"split": "test", "source_shards_sha256": ""}}])
    before, after = grades(tmp_path / "before", c="1234"), grades(tmp_path / "after", x="1234")
    with pytest.raises(api.BadInput, match=r"Several rows of .* replace c"):
        api.evaluate(new, after, "grades", source=data, source_replies=before)
