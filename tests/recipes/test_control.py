"""The control recipe: who sets the reply's emotion, the colloquial rewrite, and function calls."""

import json
from itertools import product

import jsonschema
import pytest
from support.recipes import planned, written

from tonewright import api
from tonewright.recipes.common.blend import ANSWERS, blended, felt
from tonewright.recipes.common.style_requests import requested
from tonewright.schemas.labels import QUERY_EMOTIONS

BOOKING = {
    "type": "object",
    "$defs": {"guest": {"properties": {"_name": {"type": "string", "maxLength": 12}}, "required": ["_name"]}},
    "properties": {
        "guests": {"type": "array", "items": {"$ref": "#/$defs/guest"}, "minItems": 2, "uniqueItems": True},
        "nights": {"type": "integer", "exclusiveMinimum": 100, "maximum": 110, "multipleOf": 5},
        "tip": {"type": "number", "minimum": 0, "exclusiveMaximum": 0.5},
        "cold": {"type": "integer", "maximum": -40},
        "budget": {"type": "number"},
        "code": {"type": "string", "pattern": r"^[A-Z]{2}\d{3}$"},
        "day": {"type": "string", "format": "date"},
        "view": {"anyOf": [{"enum": ["sea", "hill"]}, {"type": "null"}]},
        "pets": {"type": ["boolean", "null"]},
        "model_config": {"type": "string"},
    },
    "required": ["guests", "nights", "tip", "cold", "budget", "code", "day"],
    "dependentRequired": {"pets": ["view"]},
    "additionalProperties": False,
}
TOOLS = [{"name": "book_room", "description": "Books a room.", "parameters": BOOKING}, {"name": "ring"}]


def test_the_blend_is_a_distribution_and_answers_every_case():
    assert blended("sad", "happy", 0.7) == pytest.approx(dict.fromkeys(QUERY_EMOTIONS, 0) | {"sad": 0.7, "happy": 0.3})
    for voice, words in product(QUERY_EMOTIONS, repeat=2):
        assert sum(blended(voice, words, 0.7).values()) == pytest.approx(1)
        assert felt(voice, words, 0.7) == felt(voice, words, 0.5) == (words if voice == "neutral" else voice)
        assert felt(voice, words, 0.3) == (voice if words == "neutral" else words)
        assert felt(voice, words, 0.7) in ANSWERS


@pytest.mark.parametrize("language", ["en", "zh"])
def test_each_task_sets_the_reply_emotion_its_own_way(draft, language):
    draft.spec["languages"] = [language]
    recipe, slots = planned(draft, "control", size=24)
    for slot in slots:
        (script,) = written(recipe, slot)
        query, tone, labels = script.query, script.responses[0].emotion, recipe.settled(slot.labels)
        label = labels.get("reply_emotion", labels["emotion"])
        assert query.emotion == labels["emotion"]
        assert recipe.screen(slot, [script]) is None
        assert requested(query.text, language) == ({label} if script.task == "explicit" else set())
        if script.task == "acoustic":
            assert query.emotion == label != query.semantic_emotion
            assert tone == ANSWERS[query.semantic_emotion if label == "neutral" else label]
        else:
            assert (query.emotion, tone) == ("neutral", label)
    assert {slot.labels["task"] for slot in slots} == {"explicit", "implied", "acoustic"}


@pytest.mark.parametrize(
    ("task", "query", "reason"),
    [
        ("explicit", "Sound really gloomy and say good night.", None),
        ("explicit", "Say good night in a cheerful voice.", "wrong_request"),
        ("implied", "Use a sad tone, my cat is gone.", "wrong_request"),
    ],
)
def test_a_query_must_ask_for_what_its_row_says(draft, task, query, reason):
    recipe, (slot,) = planned(draft, {"kind": "control", "tasks": task}, emotion="sad")
    scripts = written(recipe, slot, lambda reply: reply.update(query=query))
    assert getattr(recipe.screen(slot, scripts), "reason", None) == reason
    assert reason or scripts[0].query.text == query


def test_calls_fit_a_demanding_schema_whatever_the_llm_writes(draft):
    recipe, slots = planned(draft, {"kind": "control", "tasks": "function_call", "tools": TOOLS[:1]}, size=30)
    calls = [json.loads(written(recipe, slot)[0].responses[0].tool_calls)[0]["arguments"] for slot in slots]
    for call in calls:
        jsonschema.validate(call, BOOKING, format_checker=jsonschema.FormatChecker())
    assert {call["nights"] for call in calls} == {105, 110}
    assert {call.get("view") for call in calls} == {"sea", "hill", None}


def test_an_invalid_or_spoken_call_is_dropped(draft):
    recipe, (slot,) = planned(draft, {"kind": "control", "tasks": "function_call", "tools": TOOLS[:1]})
    twins = written(recipe, slot, lambda reply: reply["blanks"].update({f"guests.{n}._name": "Al" for n in (0, 1)}))
    assert recipe.screen(slot, twins).reason == "invalid_call"
    spoken = written(recipe, slot, lambda reply: reply.update(lead_in="I will run book_room."))
    assert recipe.screen(slot, spoken).reason == "spoken_call"


@pytest.mark.parametrize(
    ("query", "rewrite", "missing", "kept"),
    [
        ("Wake me in twelve minutes, in Oslo.", None, [], "Wake me in twelve minutes, in Oslo."),
        ("Wake me in twelve minutes.", "Wake me in 12 minutes in Oslo.", [["Oslo"]], "Wake me in 12 minutes in Oslo."),
        ("Wake me soon.", "Hello.", [["12", "Oslo"]], "Wake me soon."),
    ],
)
def test_a_request_is_mended_to_state_its_calls_values(draft, query, rewrite, missing, kept):
    parameters = {"properties": {"after": {"const": 12}, "at": {"const": "Oslo"}}, "required": ["after", "at"]}
    settings = {"tasks": "function_call", "colloquial": False, "tools": [{"name": "wake", "parameters": parameters}]}
    recipe, (slot,) = planned(draft, {"kind": "control"} | settings)
    scripts, asked = written(recipe, slot, lambda reply: reply.update(query=query)), []
    (script,) = recipe.refine(
        slot, scripts, lambda variables, _: asked.append(variables["missing"]) or {"text": rewrite}
    )
    assert (asked, script.query.text) == (missing, kept)


def test_a_built_call_is_never_spoken_and_its_answer_is_the_colloquial_one(project, server):
    wrapped = [{"type": "function", "function": tool} for tool in TOOLS]
    (project.folder / "tools.json").write_text(json.dumps(wrapped))
    project.spec["recipe"] = {"kind": "control", "tasks": "function_call", "tools": "tools.json"}
    rewrites = []
    server.on_chat = lambda _, reply: rewrites.append(reply.get("text"))
    project.build(train=4)
    assert project.manifest()["spec"]["recipe"]["tools"][0] == TOOLS[0]
    said, called = set(), set()
    for row in project.rows():
        lead_in, result, answer = row["responses"]
        assert [audio is not None for audio in row["response_audio"]] == [True, False, True]
        assert (result["role"], list(json.loads(result["text"]))) == ("tool", ["result"])
        assert answer["text"] in rewrites
        (call,) = json.loads(lead_in["tool_calls"])
        jsonschema.validate(
            call["arguments"], {t["name"]: t["parameters"] for t in json.loads(row["tools"])}[call["name"]]
        )
        said |= {row["query"]["text"], lead_in["text"], answer["text"]}
        called.add(call["name"])
    assert {request["input"] for request in server.requests["tts"]} == said
    assert called == {"book_room", "ring"}


def needing(schema):
    return [{"name": "a", "parameters": {"properties": {"x": schema}, "required": ["x"]}}]


@pytest.mark.parametrize(
    ("tools", "message"),
    [
        ("missing.json", "recipe.tools: Cannot read .*missing.json"),
        ("deep.json", "deep.json cannot be used: it is nested"),
        ("spec.yaml", "must be a list of"),
        ([{"name": "a"}, {"name": "a"}], "two tools are called 'a'"),
        ([{"name": "a", "parameter": {}}], "did you mean 'parameters'"),
        ([{"name": "a", "parameters": {"type": "string"}}], "must have `type: object`"),
        (needing({"type": "text"}), r"not a JSON Schema at \$.properties.x.type"),
        (needing({"$ref": "other.json"}), "nothing is fetched"),
        (needing({"$ref": "#/$defs/x"}), "does not define"),
        (needing({"$ref": "#"}), "refers to itself"),
        (needing({"type": "integer", "minimum": 5, "maximum": 4}), "no valid call of the tool 'a'"),
    ],
)
def test_a_bad_tool_is_refused_in_the_plan(draft, tools, message):
    (draft.folder / "deep.json").write_text("[" * 5000 + "]" * 5000)
    draft.spec["recipe"] = {"kind": "control", "tools": tools}
    with pytest.raises(api.BadInput, match=message):
        api.plan(draft.save())
