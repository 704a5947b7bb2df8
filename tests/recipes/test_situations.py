"""Situations: what is drawn for a row, a user's own personas, and which prompts are given a brief."""

import json
from collections import Counter
from dataclasses import replace
from statistics import mean, stdev

import pytest
from scipy.stats import chi2_contingency
from support.recipes import planned

from tonewright import api
from tonewright.config.loader import load_spec
from tonewright.languages.registry import ENGLISH, MANDARIN
from tonewright.pipeline.planning.fingerprints import script_fingerprint
from tonewright.pipeline.planning.plan import make_plan
from tonewright.recipes.common.situations import Briefing
from tonewright.schemas.labels import QUERY_EMOTIONS
from tonewright.schemas.settings import Voice


def draw(slot, attempt=1):
    return Briefing().draw(slot, attempt, slot.labels["emotion"])


def plan_with(draft, template="{# uses: brief #}\n{{ brief.persona }} to {{ brief.assistant }}", **spec):
    (draft.folder / "mine@1.jinja").write_text(template)
    draft.spec |= {"prompts": {"folder": ".", "script": "mine"}} | spec
    return make_plan(load_spec(draft.save(train=40)))


def briefs(plan):
    split = plan.splits["train"]
    return [(slot, split.parts[0].recipe.variables(slot, 1)["brief"]) for slot in split.slots()]


def test_200_000_rows_do_not_repeat(draft):
    _, slots = planned(draft, "graded", size=192)
    briefing, seen = Briefing(), set()
    for index in range(200_000):
        slot = replace(slots[index % 192], index=index)
        drawn = briefing.draw(slot, 1, slot.labels["emotion"])
        seen.add(hash((slot.topic, *(value for value in vars(drawn).values() if value != []))))
    assert len(seen) == 200_000


def test_another_attempt_gets_another_draw_and_the_same_attempt_the_same(draft):
    _, slots = planned(draft, "graded", size=50)
    assert all(draw(slot) == draw(slot) != draw(slot, 2) for slot in slots)


def test_only_the_feeling_depends_on_the_labels(draft):
    _, slots = planned(draft, "graded", size=2000, gender=["female", "male"])
    drawn = [(slot.labels, draw(slot)) for slot in slots]

    def p_value(axis, name):
        counts = Counter((labels[axis], getattr(situation, name)) for labels, situation in drawn)
        rows, columns = (sorted({pair[side] for pair in counts}) for side in (0, 1))
        return chi2_contingency([[counts[row, column] for column in columns] for row in rows]).pvalue

    assert p_value("emotion", "feeling") < 1e-9
    for name in ("persona", "manner", "purpose", "openness", "angle", "query_length", "reply_length"):
        assert min(p_value("emotion", name), p_value("gender", name)) > 0.001, name
    lengths = [situation.query_length for _, situation in drawn]
    assert (mean(lengths), stdev(lengths)) == pytest.approx((18, 9), abs=1)


def test_a_childs_voice_gets_a_childs_persona(draft):
    _, slots = planned(draft, "graded", size=30)
    child, adult = Voice(name="a", age="child"), Voice(name="b", age="old")
    wording = ENGLISH.briefs
    for voices, roles in (((child,), wording.children), ((adult,), wording.adults), ((child, adult), "someone,")):
        assert all(draw(replace(slot, user_voices=voices)).persona.startswith(roles) for slot in slots)


def test_both_languages_describe_the_same_draws():
    english, mandarin = ENGLISH.briefs.model_dump(), MANDARIN.briefs.model_dump()
    for key, value in english.items():
        if isinstance(value, dict):
            assert list(value) == list(mandarin[key])
    for emotion in QUERY_EMOTIONS:
        assert list(english["feelings"][emotion]) == list(mandarin["feelings"][emotion])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("people.csv", "Our people\nPersona;Gender\n\na nun;F\na monk;Male\na  baker;\n"),
        ("people.jsonl", '{"persona":"a nun","gender":"f"}\n{"persona":"a monk","gender":"m"}\n{"persona":"a baker"}'),
    ],
)
def test_own_personas_go_to_voices_that_fit_and_into_the_resolved_spec(draft, name, text):
    (draft.folder / name).write_text(text)
    plan = plan_with(draft, personas=name, assistant={"persona": "Marlo"})
    pairs = {(slot.user_voices[0].gender, brief["persona"], brief["assistant"]) for slot, brief in briefs(plan)}
    expected = [("female", "a nun"), ("male", "a monk"), ("female", "a baker"), ("male", "a baker")]
    assert pairs == {(*pair, "Marlo") for pair in expected}
    resolved = json.loads(json.dumps(plan.resolved_spec()))["personas"]
    assert briefs(plan_with(draft, personas=resolved)) == briefs(plan)


def test_personas_may_be_plain_lines(draft):
    (draft.folder / "people.txt").write_text("a nun, retired\n\na baker\n")
    for personas in ("people.txt", ["a nun, retired", "a baker"]):
        assert {b["persona"] for _, b in briefs(plan_with(draft, personas=personas))} == {"a nun, retired", "a baker"}


@pytest.mark.parametrize(
    ("personas", "message"),
    [
        ([], "must be a list of personas"),
        ([" "], "is blank"),
        ([{"persona": "a nun", "gendre": "f"}], "did you mean 'gender'"),
        ("a baker", "takes a file, or a list"),
        ("people.csv", "line 2, `age`: unknown label '41'"),
    ],
)
def test_bad_personas_are_refused_in_the_plan(draft, personas, message):
    (draft.folder / "people.csv").write_text("persona,age\na baker,41\n")
    with pytest.raises(api.BadInput, match=message):
        plan_with(draft, personas=personas)


@pytest.mark.parametrize("change", [{"personas": ["a baker"]}, {"assistant": {"persona": "Marlo"}}])
@pytest.mark.parametrize(("template", "takes_brief"), [("{# uses: brief #}\nHi", True), ("A brief hello", False)])
@pytest.mark.filterwarnings("ignore:.*takes no brief")
def test_personas_count_only_for_a_prompt_that_takes_a_brief(draft, change, template, takes_brief):
    before, after = plan_with(draft, template), plan_with(draft, template, **change)
    slot = after.splits["train"].slot(0)
    assert ("brief" in after.splits["train"].parts[0].recipe.variables(slot, 1)) == takes_brief
    assert (script_fingerprint(before, slot) != script_fingerprint(after, slot)) == takes_brief
