"""The chat client against a server that misbehaves in the ways real ones do."""

import json

import pytest
from support.standin import Raw, completion

from tonewright.errors import BadOutput
from tonewright.llm.base import Request
from tonewright.llm.openai_compatible import OpenAILLM, OpenAILLMSettings
from tonewright.recipes.base import Rewording

REQUEST = Request([{"role": "user", "content": "Say something."}], Rewording, seed=5)
GOOD = {"text": "Hello there."}


def llm(server, **settings):
    return OpenAILLM("writer", OpenAILLMSettings(**{"kind": "openai", "model": "m", "base_url": server.url} | settings))


def answered(finish_reason="stop", usage=None, **message):
    body = {"choices": [{"finish_reason": finish_reason, "message": message}], "usage": usage}
    return Raw(200, json.dumps(body).encode())


def answer_in_turn(server, *answers):
    queue = list(answers)
    server.on_chat = lambda request, reply: queue.pop(0) if queue else GOOD


@pytest.mark.parametrize(
    "bad",
    [
        completion("   "),
        completion(None),
        completion({"dialog": []}),
        completion('{"text": "half'),
        completion({"text": "Whole, but cut."}, "length"),
        completion({"text": "Filtered."}, "content_filter"),
        completion("<think>still thinking"),
        Raw(200, b'{"choices": []}'),
        Raw(200, b"[]"),
        completion({"text": "<think>She sounds sad.</think> I am sorry."}),
        completion('{"text": "\\u003cthink>Hm."}'),
        completion({"text": "Half a pair: \ud83d"}),
        completion({"text": "Busy."}, "insufficient_system_resource"),
        answered(content=None, reasoning_content=json.dumps(GOOD)),
        answered(content=json.dumps(GOOD), refusal="I cannot help with that."),
    ],
)
def test_a_bad_reply_is_asked_again_with_another_seed_but_only_so_often(server, bad):
    answer_in_turn(server, bad)
    result = llm(server).complete(REQUEST)
    first, second = server.requests["llm"]
    assert (result.reply, result.seed) == (GOOD, second["seed"])
    assert first["seed"] != second["seed"]

    server.calls()
    server.on_chat = lambda request, reply: bad
    with pytest.raises(BadOutput, match="no usable reply in 3 tries"):
        llm(server).complete(REQUEST)
    assert server.calls()["llm"] == 3


@pytest.mark.parametrize(
    "wrapping",
    ["<think>{hm}</think>\n%s", "Hm.</think>%s", "[THINK]Hm.[/THINK]```\n%s```", "```json\n%s\n```", " %s\n"],
)
def test_thoughts_and_fences_are_stripped(server, wrapping):
    answer_in_turn(server, completion(wrapping % json.dumps({"text": "Kept."})))
    assert llm(server).complete(REQUEST).reply == {"text": "Kept."}


@pytest.mark.parametrize("refusal", [Raw(400), Raw(422), Raw(500, b"invalid JSON schema in format")])
def test_a_server_without_json_schema_is_found_out_once(server, refusal):
    server.on_chat = lambda request, _: refusal if request["response_format"]["type"] == "json_schema" else GOOD
    writer = llm(server, retries=0)
    assert writer.complete(REQUEST).reply == writer.complete(REQUEST).reply == GOOD
    formats = [request["response_format"]["type"] for request in server.requests["llm"]]
    assert formats == ["json_schema", "json_object", "json_object"]


def test_a_server_that_ignores_the_schema_is_shown_it(server):
    server.on_chat = lambda request, _: GOOD if '"text"' in request["messages"][-1]["content"] else {"line": "Hi."}
    assert llm(server).complete(REQUEST).reply == GOOD
    assert server.calls()["llm"] == 2


def test_a_model_that_thought_its_tokens_away_is_told_apart(server):
    server.on_chat = lambda request, _: answered("length", content="", reasoning="Let me see.")
    with pytest.raises(BadOutput, match="turn the model's thinking off"):
        llm(server).complete(REQUEST)


def test_the_newer_name_of_the_token_limit_is_used_where_demanded(server):
    server.on_chat = lambda request, _: Raw(400, b"use max_completion_tokens") if "max_tokens" in request else GOOD
    llm(server, max_tokens=77).complete(REQUEST)
    assert server.requests["llm"][-1]["max_completion_tokens"] == 77


def test_an_echoed_key_is_kept_out_of_replies_and_faults(server, monkeypatch):
    monkeypatch.setenv("KEY", key := "sk-0123456789abcdef")
    answer_in_turn(server, completion({"text": f"You sent {key}."}, model=key), *[answered(refusal=key)] * 3)
    writer = llm(server, api_key_env="KEY")
    assert key not in writer.complete(REQUEST).model_dump_json()
    with pytest.raises(BadOutput, match=r"refused or left unfinished \(\[key\]\)"):
        writer.complete(REQUEST)


def test_a_placeholder_key_is_not_cut_out_of_the_words(server, monkeypatch):
    monkeypatch.setenv("KEY", "there")
    answer_in_turn(server)
    assert llm(server, api_key_env="KEY").complete(REQUEST).reply == GOOD


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": -5, "completion_tokens": 10**400}])
def test_a_priced_model_that_reports_no_tokens_is_warned_of_once(server, caplog, usage):
    server.on_chat = lambda request, _: answered(content=json.dumps(GOOD), usage=usage)
    writer = llm(server, price={"input": 1.0})
    assert [writer.complete(REQUEST).input_tokens for _ in range(2)] == [0, 0]
    assert caplog.text.count("reports no tokens") == 1


def test_bad_replies_are_paid_for_too(server):
    answer_in_turn(server, completion(" "))
    writer = llm(server, price={"input": 1.0, "output": 4.0})
    writer.complete(REQUEST)
    assert (writer.usage["input_tokens"], writer.usage["cost"]) == (200, pytest.approx(600e-6))
