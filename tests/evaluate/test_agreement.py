"""Agreement between raters, against published and hand-computed values."""

import ast
import csv
import json

import pytest
from sklearn.metrics import cohen_kappa_score
from support.project import run, shared_data
from support.scoring import dataset, graded, values

from tonewright import api

# Krippendorff, "Computing Krippendorff's Alpha-Reliability" (2011): four observers, twelve units, seven gaps.
OBSERVERS = {"a": "123321412...", "b": "1233224125.3", "c": ".3332342251.", "d": "12332441251."}


def raters(folder, **ratings):
    for name, scores in ratings.items():
        (folder / f"{name}.csv").write_text("unit,score\n" + "".join(f"u{n},{s}\n" for n, s in enumerate(scores)))
    return [folder / f"{name}.csv" for name in ratings]


def measure(folder, **ratings):
    return api.agreement(raters(folder, **ratings), id="unit", score="score")


def test_every_published_kappa_is_reproduced():
    folder = shared_data("empathy-ratings")
    sets = {"EPITOME": ("epitome", "rp_id"), "Empathetic Dialogues": ("empatheticdialogues", "conv_id")}
    published = list(csv.DictReader((folder / "published_kappa.csv").read_text().splitlines()))
    assert len(published) == 18
    for entry in published:
        name, id = sets[entry["Dataset"]]
        files = [folder / name / f"{expert}_ratings.csv" for expert in ast.literal_eval(entry["Annotator Pair"])]
        [pair] = api.agreement(files, id=id, score=entry["Dimension"])["pairs"]
        assert round(pair["kappa"], 2) == float(entry["Weighted Cohen's Kappa"]), entry
        assert pair["kappa_ci"][0] < pair["kappa"] < pair["kappa_ci"][1]


def test_alpha_with_missing_ratings_is_krippendorffs_own(tmp_path):
    ordinal = measure(tmp_path, **OBSERVERS)
    assert round(ordinal["alpha"], 3) == 0.815
    assert (ordinal["questions"]["score"]["items"], ordinal["questions"]["score"]["rated_once"]) == (11, 1)
    assert [pair["items"] for pair in ordinal["pairs"]] == [9, 8, 9, 9, 10, 10]

    names = dict(zip("12345.", ["sad", "Joy", "angry", "neutral", "fear", ""], strict=True))
    nominal = measure(tmp_path, **{rater: map(names.get, scores) for rater, scores in OBSERVERS.items()})
    assert round(nominal["alpha"], 3) == 0.743
    assert nominal["pairs"][0]["kappa"] == pytest.approx(cohen_kappa_score([*"123321412"], [*"123322412"]), abs=1e-6)


def test_a_step_that_nobody_used_still_counts_as_distance(tmp_path):
    first, second = [1, 2, 5, 5, 2, 1], [2, 1, 5, 2, 2, 1]
    expected = cohen_kappa_score(first, second, weights="quadratic", labels=[1, 2, 3, 4, 5])
    assert measure(tmp_path, a=first, b=second)["pairs"][0]["kappa"] == pytest.approx(expected, abs=1e-6)


def test_the_command_matches_items_by_id_whatever_the_files_form(tmp_path):
    plain = measure(tmp_path, a="12341", b="12442")
    (tmp_path / "b.csv").write_text("Sheet 1\nScore;Unit\n2,0;u4\n4;u3\nN/A;u9\n4.0;u2\n2;u1\n1;u0\n", "utf-16")
    done = run("agreement", tmp_path / "a.csv", tmp_path / "b.csv", "--id", "unit", "--score", "score", "--json")
    assert json.loads(done.stdout) == plain
    assert plain["pairs"][0]["raters"] == ["a", "b"]


def test_a_whole_number_is_one_id_with_or_without_its_point(tmp_path):
    (tmp_path / "a.csv").write_text("id,score\n1,1\n2,2\n2.1,3\n")
    (tmp_path / "b.csv").write_text("id,score\n1.0,1\n2.0,2\n2.10,3\n")
    assert api.agreement(tmp_path, id="id", score="score")["pairs"][0]["items"] == 2


def test_ratings_that_never_vary_have_no_agreement_figure(tmp_path):
    found = measure(tmp_path, a="333", b="333")
    assert (found["alpha"], found["alpha_ci"], found["pairs"][0]["kappa"]) == (None, None, None)
    assert "undefined" in found["warnings"][0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("unit,score\nu0,good\n", "line 2: 'good' is not a plain number"),
        ("unit,score\nu0,inf\n", "'inf' is not a plain number"),
        ('unit,score\nu0,"1,000"\n', "'1,000' is not a plain number"),
        ("unit,score\nu0,1\nu0,2\n", "line 3: 'u0' is also on line 2"),
        ("unit,scores\nu0,1\n", "did you mean 'scores'"),
        ("unit,score\nU-0,1\n", "spell their ids alike"),
        ("unit,score\nu0,sad\n", "both numbers and emotions"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, message):
    files = raters(tmp_path, a="12", b="12")
    files[1].write_text(text)
    with pytest.raises(api.BadInput, match=message):
        api.agreement(files, id="unit", score="score")


def test_a_file_without_the_id_column_names_the_flag(tmp_path):
    with pytest.raises(api.BadInput, match=r"no `id` column.*--id names"):
        api.agreement(raters(tmp_path, a="12", b="21"), score="score")


def test_one_rater_cannot_agree_with_themselves(tmp_path):
    [file] = raters(tmp_path, a="12")
    for files, message in (([file], "one file for each rater"), ([file, file], "given twice")):
        with pytest.raises(api.BadInput, match=message):
            api.agreement(files, id="unit", score="score")


@pytest.fixture
def rated(tmp_path):
    folder = dataset(tmp_path, [graded("x", query={"emotion": "sad"}), graded("y", query={"emotion": "happy"})])
    items = [("x", f"response-{n}", "grade") for n in (1, 2, 3, 4)] + [("gone", "response-1", "grade")]
    items += [("x", "query", "emotion"), ("y", "query", "emotion"), ("x", "query", "naturalness")]
    answers = {"a": "1 2 4 4 1 sad angry 5", "b": "1 3 4 4 1 sad angry 4", "c": "2 1 3 4 1 happy happy 3"}
    (folder / "ratings").mkdir()
    for rater, given in answers.items():
        rows = [["/".join(item), *item, answer] for item, answer in zip(items, given.split(), strict=True)]
        text = "item,id,target,question,answer\n" + "".join(",".join(row) + "\n" for row in rows)
        (folder / f"ratings/{rater}.csv").write_text(text)
    return folder


def test_a_datasets_ratings_are_kept_apart_and_held_against_its_labels(rated):
    found = api.agreement(rated)
    grade, naturalness, emotion = found["questions"].values()
    assert (found["question"], found["alpha"]) == ("grade", grade["alpha"])
    assert (grade["items"], naturalness["items"], emotion["items"], emotion["scale"]) == (5, 1, 2, "nominal")
    # Majorities 1, none, 4, 4 against grades 1, 2, 3, 4: kappa is 1 - (1/3) / (11/3).
    assert [grade["dataset"][state] for state in ("compared", "no_majority", "unknown")] == [3, 1, 1]
    expected = {"accuracy": 2 / 3, "adjacent_accuracy": 1, "kappa": 10 / 11}
    assert values(grade["dataset"]["scores"]) == pytest.approx(expected, abs=1e-6)
    by_emotion = {name: values(scores) for name, scores in emotion["dataset"]["by"]["emotion"].items()}
    assert by_emotion == {"happy": {"accuracy": 0}, "sad": {"accuracy": 1}}
    assert values(emotion["dataset"]["scores"]) == pytest.approx({"accuracy": 1 / 2, "kappa": 1 / 3}, abs=1e-6)
    assert values(naturalness["dataset"]["by"]["tts"]["cosy"]) == {"mean": 4}
    assert "gone/response-1" in found["warnings"][0]

    files = sorted((rated / "ratings").glob("*.csv"))
    assert api.agreement(files) == api.agreement(files, id="item", score="answer") == found
    assert "majority against the dataset: compared 3, no majority 1" in run("agreement", rated).stdout


def test_one_rater_is_enough_to_check_a_dataset(rated):
    found = api.agreement(rated / "ratings/a.csv")
    assert (found["alpha"], found["pairs"]) == (None, [])
    assert found["questions"]["grade"]["dataset"]["scores"]["accuracy"]["value"] == 0.75


def test_a_rater_who_has_answered_nothing_is_left_out(rated):
    expected = api.agreement(rated)
    (rated / "ratings/d.csv").write_text("item,id,target,question,answer\n")
    (rated / "ratings/e.csv").write_text("item,id,target,question,answer,bad\nx/query/emotion,x,query,emotion,,yes\n")
    (rated / "ratings/f.csv").touch()
    found = api.agreement(rated)
    assert found | {"warnings": found["warnings"][:1]} == expected
    assert sum("is left out" in warning for warning in found["warnings"]) == 3


def test_each_turn_counts_under_its_own_generator(tmp_path):
    row = graded("x")
    made = [("import", "query", "corpus"), ("llm", "script", "qwen"), ("tts", "response-1", "kokoro")]
    steps = [row.provenance[0].model_copy(update={"stage": s, "target": t, "generator": g}) for s, t, g in made]
    folder = dataset(tmp_path, [row.model_copy(update={"provenance": steps})])
    (folder / "ratings").mkdir()
    (folder / "ratings/a.csv").write_text(
        "item,id,target,question,answer\n1,x,query,naturalness,5\n2,x,response-1,naturalness,1\n"
    )
    by = api.agreement(folder)["questions"]["naturalness"]["dataset"]["by"]
    means = {axis: {name: scores["mean"]["value"] for name, scores in by[axis].items()} for axis in ("llm", "tts")}
    assert means == {"llm": {"corpus": 5, "qwen": 1}, "tts": {"corpus": 5, "kokoro": 1}}


def test_a_grade_off_the_scale_is_refused(rated):
    path = rated / "ratings/a.csv"
    path.write_text(path.read_text().replace("grade,2", "grade,5"))
    with pytest.raises(api.BadInput, match="line 3: grade is a whole number from 1 to 4"):
        api.agreement(rated)
