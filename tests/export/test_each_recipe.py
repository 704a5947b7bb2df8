"""What each recipe really builds fits the formats."""

import pytest

from tonewright import api
from tonewright.export.run import FORMATS

TOOL = {"name": "get_time", "description": "The time now", "parameters": {"type": "object", "properties": {}}}
# A recipe's settings, and why OSUM-EChat cannot take some of its rows.
RECIPES = {
    "graded": ({"tasks": ["respond", "causation"], "by_delivery": 1.0}, {"history"}),
    "cued": ({}, set()),
    "contrast": ({}, set()),
    "trajectory": ({}, set()),
    "control": ({"tasks": ["explicit", "function_call"], "tools": [TOOL]}, {"tool_calls"}),
}


@pytest.mark.parametrize("kind", RECIPES)
def test_a_built_dataset_loses_only_what_a_format_has_no_place_for(project, tokenizer, kind):
    settings, beyond_osum = RECIPES[kind]
    project.spec |= {"recipe": {"kind": kind} | settings, "labels": {"emotion": ["happy", "sad"]}}
    project.build(train=3)
    for name in FORMATS.keys() - (set() if kind == "graded" else {"preference", "grader"}):
        tokens = tokenizer if FORMATS[name].needs_tokens else None
        summary = api.export(project.out, name, project.folder / name, speech_tokenizer=tokens)
        beyond = {"osum": beyond_osum, "slam_omni": beyond_osum - {"history"}}.get(name, set())
        assert summary["left_out"].keys() == beyond
        assert summary["splits"]["train"] == 3 or beyond
        if name == "swift":
            assert ("questions/train.jsonl" in summary["records"]) == (kind == "contrast")
        if name == "preference":
            assert (summary["records"]["train.jsonl"], summary["records"]["delivery/train.jsonl"]) == (6, 9)
    spoken = api.export(project.out, "osum", project.folder / "spoken", speech_tokenizer=tokenizer)
    assert spoken["left_out"].keys() == beyond_osum - {"history"} and "later_turns" not in spoken["altered"]
    assert ("train/history/data.list" in spoken["records"]) == (kind in ("graded", "trajectory"))
