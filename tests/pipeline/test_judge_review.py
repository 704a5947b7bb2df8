"""The judge reviews the training targets of every recipe."""

import pytest

from tonewright import api
from tonewright.recipes.common.rubrics import rubric_for


def review_with(project, server, verdict):
    """The judge gives `verdict(name)` to each item, and every reply the same grade. Gives the list of its prompts."""
    project.qc["judge"], prompts = project.llm | {"model": "Qwen/Qwen3-32B"}, []

    def on_chat(request, reply):
        if "review" not in reply:
            return None
        prompts.append(request["messages"][-1]["content"])
        reviews = {name: {"note": "A note.", "verdict": verdict(name, prompts)} for name in reply["review"]}
        return dict.fromkeys(reply, 4) | {"review": reviews}

    server.on_chat = on_chat
    return prompts


@pytest.mark.parametrize(
    ("recipe", "language", "target", "reviewed"),
    [
        ({"kind": "cued"}, "en", "think", "Review: think, turn_2"),
        ({"kind": "trajectory", "exchanges": 2}, "zh", "turn_3", "待审项目：turn_1, turn_2, turn_3, turn_4"),
    ],
)
def test_a_script_with_a_faulty_target_is_replaced(project, server, recipe, language, target, reviewed):
    prompts = review_with(project, server, lambda name, seen: "nonsense" if (name, len(seen)) == (target, 1) else "ok")
    project.spec |= {"recipe": recipe, "languages": [language], "prompts": {"judge": "judge@1"}}  # which only grades
    assert api.plan(project.save(train=1))["calls"]["judge"] == 1
    summary = project.build("write")
    assert (summary["rejected"], summary["made"]["judge"]) == ({"nonsense": 1}, 2)
    assert prompts[0].endswith(reviewed)


def test_of_graded_replies_only_the_best_can_fail_and_mark_records_it(project, server):
    review_with(project, server, lambda *_: "unsafe")
    project.qc["on_contradiction"] = "mark"
    assert project.build(train=1)["rejected"] == {}
    (row,) = project.rows()
    (step,) = [step for step in api.trace(project.out, row["id"])["provenance"] if step["stage"] == "judge"]
    assert (step["prompt"], step["outcome"], len(step["messages"])) == ("judge@2", "unsafe", 2)
    assert step["params"]["fault"] == "the judge says of response-4: A note."
    assert row["responses"][3]["grade_verified"] is False


@pytest.mark.parametrize(("prompt", "has_situation"), [("graded@3", True), ("graded@2", False)])
def test_the_judge_grades_by_the_rubric_that_the_script_was_written_to(project, server, prompt, has_situation):
    prompts = review_with(project, server, lambda *_: "ok")
    project.spec["prompts"] = {"script": prompt}
    project.build("write", train=1)
    assert rubric_for(None, has_situation)[0] in prompts[0]
    assert rubric_for(None, not has_situation)[0] not in prompts[0]
