"""The contrast recipe: three variants of one line, its neutrality, and its questions."""

from collections import Counter, defaultdict
from dataclasses import replace

import pytest
from support.recipes import planned, written

from tonewright.recipes.common.neutrality import giveaway
from tonewright.recipes.common.phrases import heard
from tonewright.recipes.contrast import Contrast, ContrastSettings


def test_a_group_differs_in_its_attribute_alone_and_its_answers_are_true(project):
    labels = {"emotion": ["happy", "sad"], "gender": ["female", "male"]}
    project.spec |= {"recipe": "contrast", "labels": labels}
    project.build(train=12)
    groups = defaultdict(dict)
    for row in project.rows():
        groups[row["group"]][row["variant"]] = row
        if (row["task"], row["variant"]) == ("gender", "neutral"):
            assert row["questions"] == []
            continue
        perception, reasoning = row["questions"]
        assert perception["choices"][perception["answer"]] == heard(row["task"], row["query"][row["task"]], "en")
        assert (perception["level"], reasoning["level"]) == ("perception", "reasoning")
    assert len(groups) == 4
    for group in groups.values():
        rows = [group[variant] for variant in ("target", "alternative", "neutral")]
        counts = [len({row["query"][key] for row in rows}) for key in ("text", "emotion", "gender", "voice")]
        assert counts == ([1, 3, 1, 1] if rows[0]["task"] == "emotion" else [1, 1, 2, 2])
        target, alternative, neutral = (row["responses"][0]["text"] for row in rows)
        assert alternative not in (target, neutral)
        assert (neutral == target) == (rows[0]["task"] == "gender")


@pytest.mark.parametrize(
    ("axis", "values"),
    [
        ("rate", ["fast", "slow", "normal"]),
        ("volume", ["quiet", "loud", "normal"]),
        ("event", ["cough", "laugh", "none"]),
        ("scene", ["rain", "car_horn", "none"]),
        ("age", ["old", "child", "adult"]),
    ],
)
def test_each_attribute_has_a_plain_neutral_variant(draft, axis, values):
    _, (slot,) = planned(draft, "contrast")
    recipe = Contrast(ContrastSettings(kind="contrast"), {"emotion": ["neutral"], axis: values[:2]})
    slot = replace(slot, labels={"target": f"{axis}:{values[0]}"})
    rows = zip(written(recipe, slot), recipe.speakers(slot.labels), strict=True)
    assert [getattr(script.query, axis) or speaker[axis] for script, speaker in rows] == values


def test_answers_are_evenly_placed_for_every_variant_and_question(draft):
    recipe, slots = planned(draft, "contrast", size=12)
    places = Counter(
        (script.variant, question.question, question.answer)
        for slot in slots
        for script in written(recipe, slot)
        for question in script.questions
    )
    assert (len(places), set(places.values())) == (18, {4})


def test_a_reasoning_answer_is_the_situation_written_for_its_own_variant(draft):
    recipe, slots = planned(draft, "contrast", size=6)

    def name_situations(reply):
        for variant in ("target", "alternative", "neutral"):
            reply[variant]["situation"] = variant

    for script in (script for slot in slots for script in written(recipe, slot, name_situations)):
        assert script.questions[1].choices[script.questions[1].answer] == script.variant


@pytest.mark.parametrize(
    ("text", "attribute", "word"),
    [
        ("I'm so Upset about the bus.", "rate", "Upset"),
        ("The bus is here!", "emotion", "!"),
        ("My wife took the bus.", "gender", "wife"),
        ("My wife took the bus.", "emotion", None),
        ("It's raining on the bus.", "scene", "raining"),
        ("The train has a glove box.", "scene", None),
        ("我很担心这次考试。", "emotion", "担心"),
    ],
)
def test_words_that_give_the_delivery_away_are_found(text, attribute, word):
    assert giveaway(text, attribute, ["rain", "none"], "en" if text.isascii() else "zh") == word


def test_a_loaded_line_is_rewritten_and_read_again_or_dropped(draft):
    draft.spec["prompts"] = {"script": "contrast@1"}
    recipe, (slot,) = planned(draft, "contrast")
    scripts = written(recipe, slot, lambda reply: reply.update(query="I hate the bus."))

    def refined(*readings):
        answers = iter(readings)
        return recipe.refine(slot, scripts, lambda *_: dict(zip(("wording", "plainer"), next(answers), strict=True)))

    mended = refined(("neutral", "The bus left me."), ("loaded", "The bus came."), ("neutral", "Unread."))
    assert [script.query.text for script in mended] == ["The bus came."] * 3
    assert refined(*(("loaded", f"The bus {verb} me.") for verb in ("left", "hit", "lost"))).reason == "not_neutral"
    assert refined(*[("neutral", "I hate the bus.")] * 3).reason == "not_neutral"
    assert refined(*[("loaded", "The bus came.")] * 2)[0].query.text == "The bus came."


@pytest.mark.parametrize("key", ["reply", "situation"])
def test_variants_that_are_answered_alike_are_dropped(draft, key):
    recipe, (slot,) = planned(draft, "contrast")
    assert recipe.screen(slot, written(recipe, slot)) is None
    alike = written(recipe, slot, lambda reply: reply["neutral"].update({key: reply["target"][key]}))
    assert recipe.screen(slot, alike).reason == "no_contrast"
