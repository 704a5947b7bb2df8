"""The chat client against a server that misbehaves in the ways real ones do."""

import json
import time

import pytest
from support.standin import Raw, completion

from tonewright.errors import BackendDown, BadOutput
from tonewright.llm.base import Request
from tonewright.llm.openai_compatible import OpenAILLM, OpenAILLMSettings
from tonewright.recipes.base import Rewording

REQUEST = Request([{"role": "user", "content": "Say something."}], Rewording, seed=5)
GOOD = {"text": "Hello there."}


def llm(server, **settings):
    return OpenAILLM("writer", OpenAILLMSettings(**{"kind": "openai", "model": "m", "base_url": server.url} | settings))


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


@pytest.mark.parametrize("wrapping", ["<think>{hm}</think>\n%s", "```json\n%s\n```", " %s\n"])
def test_thoughts_and_fences_are_stripped(server, wrapping):
    answer_in_turn(server, completion(wrapping % json.dumps({"text": "Kept."})))
    assert llm(server).complete(REQUEST).reply == {"text": "Kept."}


def test_a_server_without_json_schema_is_found_out_once(server):
    server.on_chat = lambda request, _: Raw(400) if request["response_format"]["type"] == "json_schema" else GOOD
    writer = llm(server)
    assert writer.complete(REQUEST).reply == writer.complete(REQUEST).reply == GOOD
    formats = [request["response_format"]["type"] for request in server.requests["llm"]]
    assert formats == ["json_schema", "json_object", "json_object"]
    assert "json" in server.requests["llm"][-1]["messages"][-1]["content"]


def test_a_refusal_about_something_else_does_not_give_up_the_schema(server):
    answer_in_turn(server, Raw(400, b"prompt too long"), Raw(400, b"prompt too long"))
    writer = llm(server)
    with pytest.raises(BadOutput, match="prompt too long"):
        writer.complete(REQUEST)
    writer.complete(REQUEST)
    assert server.requests["llm"][-1]["response_format"]["type"] == "json_schema"


def test_the_newer_name_of_the_token_limit_is_used_where_demanded(server):
    server.on_chat = lambda request, _: Raw(400, b"use max_completion_tokens") if "max_tokens" in request else GOOD
    llm(server, max_tokens=77).complete(REQUEST)
    assert server.requests["llm"][-1]["max_completion_tokens"] == 77


def test_retry_after_is_honoured(server):
    answer_in_turn(server, Raw(429, headers={"Retry-After": "1.2"}))
    started = time.monotonic()
    assert llm(server).complete(REQUEST).reply == GOOD
    assert time.monotonic() - started >= 1.2


@pytest.mark.parametrize("status", [401, 402, 403, 404])
def test_an_account_or_address_fault_is_fatal_at_once_and_hides_the_key(server, status, monkeypatch):
    monkeypatch.setenv("KEY", "sk-secret")
    server.on_chat = lambda request, reply: Raw(status, b"wrong key sk-secret")
    with pytest.raises(BackendDown, match=rf"answered {status}: wrong key \[key\]"):
        llm(server, api_key_env="KEY").complete(REQUEST)
    assert server.calls()["llm"] == 1


def test_a_hanging_server_times_out(server):
    server.delay["llm"] = 1
    with pytest.raises(BadOutput, match="timeout"):
        llm(server, timeout=0.2, retries=0).complete(REQUEST)


def test_bad_replies_are_paid_for_too(server):
    answer_in_turn(server, completion(" "))
    writer = llm(server, price={"input": 1.0, "output": 4.0})
    writer.complete(REQUEST)
    assert (writer.usage["input_tokens"], writer.usage["cost"]) == (200, pytest.approx(600e-6))
