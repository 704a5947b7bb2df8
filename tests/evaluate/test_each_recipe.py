"""Each protocol on a build of its recipe, given the dataset's own answers."""

import json
from pathlib import Path

from support.scoring import lines, values

from tonewright import api


def built(project, size, **recipe):
    project.spec["recipe"] = recipe
    project.build(train=size)
    return project.rows()


def evaluated(project, records, protocol):
    found = api.evaluate(project.out, lines(project.folder / "r", records), protocol, spec=project.save())
    assert found["replies"]["scored"] == found["replies"]["expected"] == len(records)
    return found


def test_choices_on_contrast(project):
    rows = built(project, 6, kind="contrast")
    asked = [(row["id"], n, question) for row in rows for n, question in enumerate(row["questions"], 1)]
    right = evaluated(
        project, [{"id": id, "target": n, "text": q["choices"][q["answer"]]} for id, n, q in asked], "choices"
    )
    assert (right["scores"]["accuracy"]["value"], right["scores"]["accuracy"]["groups"]) == (1, 2)
    assert list(right["by"]["level"]) == ["perception", "reasoning"]
    deaf = evaluated(project, [{"id": id, "target": n, "text": "A"} for id, n, _ in asked], "choices")
    assert deaf["scores"]["accuracy"]["value"] == deaf["scores"]["chance"]["value"]


def test_control_on_control(project):
    rows = built(project, 8, kind="control", tools=str(Path(__file__).parents[2] / "examples/tools.json"))
    records = [
        {
            "id": row["id"],
            "heard_emotion": row["responses"][-1]["emotion"],
            "tool_calls": json.loads(row["responses"][0]["tool_calls"] or "null"),
        }
        for row in rows
    ]
    found = evaluated(project, records, "control")
    assert values(found["scores"]) == {"emotion_accuracy": 1, "tool_accuracy": 1, "call_accuracy": 1}
    assert list(found["by"]["task"]) == ["acoustic", "explicit", "function_call", "implied"]
    assert len({row["tools"] for row in rows}) == 1

    replies = [record | {"text": None if record["tool_calls"] else "Of course."} for record in records]
    for protocol in ("empathy", "coherence"):  # a bare call is not a missing reply
        found = api.evaluate(project.out, lines(project.folder / "r", replies), protocol, spec=project.save())
        assert (found["replies"]["expected"], found["replies"]["missing"]) == (6, 0)


def test_empathy_on_cued(project, server):
    project.spec["labels"] = {"emotion": ["neutral", "sad"], "gender": ["female", "male"]}
    rows = built(project, 3, kind="cued")
    found = evaluated(project, [{"id": row["id"], "text": row["responses"][0]["text"]} for row in rows], "empathy")
    assert set(found["by"]["cue"]) == {row["task"] for row in rows} == {"emotion", "gender", "multi"}
    assert "of the family that wrote this data (deepseek)" in found["warnings"][-1]


def test_coherence_on_trajectory(project):
    rows = built(project, 4, kind="trajectory")
    found = evaluated(project, [{"id": row["id"], "heard_emotion": "neutral"} for row in rows], "coherence")
    assert values(found["scores"]) == {"categorical": 0.7}  # the mean of the table's first column
