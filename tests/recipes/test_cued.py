"""The cued recipe: which cues a query carries, and what its think text may claim."""

from collections import Counter
from dataclasses import replace

from support.recipes import planned, written

from tonewright.prompts.library import Library
from tonewright.recipes.cued import Cued, CuedSettings
from tonewright.schemas.dialogue import Script, Turn


def test_a_single_label_query_is_plain_on_the_other_axes_and_thinks_of_its_own_cue_alone(draft):
    _, (slot,) = planned(draft, "cued")
    labels = {"emotion": ["sad"], "gender": ["male"], "age": ["old", "adult"], "event": ["cough"]}
    recipe, found = Cued(CuedSettings(kind="cued"), labels), {}
    for task in recipe.axes()["task"]:
        slot = replace(slot, labels={"task": task} | {axis: values[0] for axis, values in labels.items()})
        (script,) = written(recipe, slot)
        words, cues = script.think.split("\n")
        assert words == f'The user says: "{script.query.text}"'
        assert cues.endswith(f" {script.responses[0].emotion} voice.")
        age = recipe.speakers(slot.labels)[0]["age"]
        found[script.task] = (script.query.emotion, age, script.query.event, cues.split(".")[0])
    assert found == {
        "emotion": ("sad", "adult", "none", "I hear a sad voice"),
        "gender": ("neutral", "adult", "none", "I hear a male speaker"),
        "age": ("neutral", "old", "none", "I hear an old person"),
        "event": ("neutral", "adult", "cough", "I hear a cough"),
        "multi": ("sad", "old", "cough", "I hear a sad voice, a male speaker, an old person and a cough"),
    }


def test_the_think_text_is_true_of_the_built_row(project, server):
    project.spec |= {"recipe": "cued", "labels": {"emotion": ["happy", "sad"], "gender": ["female", "male"]}}
    first = []  # this query is never heard right, and new words would make its think text false
    server.on_chat = lambda _, reply: first.append(reply["query"])
    server.on_transcription = lambda words: "something else" if words == first[0] else None
    assert project.build(train=6)["rejected"]
    rows = project.rows()
    assert Counter(row["task"] for row in rows) == {"emotion": 2, "gender": 2, "multi": 2}
    for row in rows:
        query, heard = row["query"], row["think"].split("\n")[1].split(".")[0]
        assert query["text"] in row["think"]
        assert (f"a {query['gender']} speaker" in heard) == (row["task"] != "emotion")
        assert (f"a {query['emotion']} voice" in heard) == (row["task"] != "gender")


def test_an_imported_query_is_answered_by_the_labels_that_it_has(draft):
    recipe, (slot,) = planned(draft, "cued")
    given = Script(query=Turn(role="user", text="Is {it} far?"))
    for labels, task in (({}, None), ({"age": "child"}, "age")):
        slot = replace(slot, given=given, labels=labels, topic=None)
        (script,) = written(recipe, slot)
        assert (script.query, script.task, "I hear" in script.think) == (given.query, task, bool(labels))
        for family in recipe.prompt_families:
            request = Library().get(family["answer"]).render(recipe.variables(slot, 1))[-1]["content"]
            assert ("Is {it} far?" in request, "a child" in request) == (True, bool(labels))
