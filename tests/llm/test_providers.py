"""The contract of the chat client with each hosted service, at its own address and behind a proxy."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import pytest
from support.standin import Raw, completion

from llm import hosted
from llm.hosted import FORBIDDEN, GOOD, Hosted, error, prompt, reply
from llm.test_chat import REQUEST, llm
from tonewright import api
from tonewright.backends.providers import PROVIDERS, provider_at
from tonewright.errors import BackendDown, BadOutput, PromptFlagged
from tonewright.llm.base import Completion

SERVICES = [name for name in PROVIDERS if name != "others"]
CASES = [json.loads(line) for line in Path(__file__).with_name("chat_replies.jsonl").read_text().splitlines()]


@pytest.fixture
def start(monkeypatch):
    def start(service, address_of=None):
        if address_of:
            monkeypatch.setitem(PROVIDERS, address_of, replace(PROVIDERS[address_of], domain="127.0.0.1"))
        return servers.enter_context(closing(Hosted(service)))

    with ExitStack() as servers:
        yield start


@pytest.mark.parametrize("direct", [True, False], ids=["direct", "proxied"])
@pytest.mark.parametrize("name", SERVICES)
def test_default_settings_work_and_the_record_is_what_was_sent(start, name, direct):
    server = start(getattr(hosted, name.lower()), direct and name)
    writer = llm(server, price={"output": 1e6})
    assert writer.complete(REQUEST).reply == GOOD

    requests, cost = len(server.sent), writer.usage["cost"]
    result = writer.complete(REQUEST)
    (sent,) = server.sent[requests:]
    assert (result.reply, writer.usage["cost"] - cost) == (GOOD, 96)
    assert result.seed == sent.get("seed", sent.get("random_seed"))
    assert (result.seed is None) == (name in ("Gemini", "Anthropic" if direct else "Mistral"))
    assert (result.sampling or writer.parameters())["temperature"] == sent.get("temperature")
    assert ("temperature" not in sent) == (name in ("OpenAI", "Anthropic"))
    assert prompt(REQUEST.__dict__) + (result.prompt_suffix or "") == prompt(sent)
    assert result.system_fingerprint == ("fp_1" if name == "DeepSeek" else None)


@pytest.mark.parametrize("name", ["OpenAI", "Azure", "DashScope", "DeepSeek", "OpenRouter"])
def test_a_flagged_prompt_fails_alone_and_changes_no_later_request(start, name):
    server = start(getattr(hosted, name.lower()))
    writer = llm(server)
    writer.complete(REQUEST)
    requests = len(server.sent)
    with pytest.raises(PromptFlagged):
        writer.complete(replace(REQUEST, messages=[{"role": "user", "content": FORBIDDEN}]))
    writer.complete(REQUEST)
    assert server.sent[requests + 1 :] == [server.sent[requests - 1]]


@pytest.mark.parametrize(
    "case",
    CASES
    + [
        {"should_accept": accept, "choice": {"finish_reason": ending, "message": {"content": "CONTENT"}}}
        for accept, endings in [(True, ["STOP", "end_turn", "eos_token", None]), (False, ["MAX_TOKENS", "SAFETY"])]
        for ending in endings
    ],
)
def test_only_a_normal_ending_is_accepted(start, case):
    body = json.dumps({"choices": [case["choice"]]}).replace('"CONTENT"', json.dumps(json.dumps(GOOD)))
    writer = llm(start(lambda *_: Raw(200, body.encode())))
    if case["should_accept"]:
        assert writer.complete(REQUEST).reply == GOOD
    else:
        with pytest.raises(BadOutput, match="no usable reply"):
            writer.complete(REQUEST)


def test_concurrent_requests_learn_each_refusal_together(start, caplog):
    together = threading.Barrier(4)

    def refuses_everything(request, first):
        if "seed" in request:
            together.wait(10)
        refused = [name for name in ("seed", "temperature", "response_format") if name in request]
        return error(400, f"Unknown fields: {refused}") if refused else reply()

    server = start(refuses_everything)
    writer = llm(server)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(writer.complete, [REQUEST] * 12))
    assert all(result.not_sent == ["seed", "temperature", "response_format"] for result in results)
    assert sum("seed" in request for request in server.sent) == 4
    assert caplog.text.count("does not support seed") == 1


@pytest.mark.parametrize("cause", ["prompt too long", "prompt too long: {'seed': 5, 'response_format': {}}"])
def test_a_refusal_about_something_else_changes_no_later_request(start, cause):
    server = start(lambda *_: error(400, cause))
    writer = llm(server)
    with pytest.raises(BadOutput, match="prompt too long"):
        writer.complete(REQUEST)
    server.service = hosted.together
    writer.complete(REQUEST)
    assert server.sent[-1] == server.sent[0]


def test_a_null_in_extra_body_removes_the_field(start):
    server = start(hosted.together)
    result = llm(server, extra_body=dict.fromkeys(["seed", "temperature", "response_format"])).complete(REQUEST)
    assert set(server.sent[0]) == {"model", "messages", "max_tokens"}
    assert (result.seed, result.sampling["temperature"]) == (None, None)
    assert '"properties"' in prompt(server.sent[0])


@pytest.mark.parametrize(
    ("status", "fault", "message", "requests"),
    [(402, BackendDown, "Top up", 1), (400, BadOutput, "400", 1), (429, BackendDown, "quota", 2)],
)
@pytest.mark.parametrize("wrapping", [b"%s", b'{"choices": [%s]}'])
def test_an_error_inside_a_200_is_sorted_as_its_status(start, wrapping, status, fault, message, requests):
    server = start(lambda *_: Raw(200, wrapping % error(status, "No.").body))
    with pytest.raises(fault, match=message):
        llm(server, retries=1).complete(REQUEST)
    assert len(server.sent) == requests


def test_an_empty_openai_account_stops_the_run_at_once(start):
    server = start(hosted.dashscope, "OpenAI")  # the same words, which there mean no credit
    with pytest.raises(BackendDown, match="Top up"):
        llm(server).complete(REQUEST)


def test_a_provider_is_known_by_its_whole_domain():
    assert provider_at("https://mine.openai.azure.com/openai/v1") is PROVIDERS["Azure"]
    assert provider_at("https://notazure.com/v1") is provider_at("http://h/azure.com") is PROVIDERS["others"]


def test_azure_s_api_version_is_sent_as_a_query(start):
    server = start(hosted.azure, "Azure")
    llm(server, base_url=f"{server.url}?api-version=2024-10-21").complete(REQUEST)
    assert server.queries == {"api-version=2024-10-21"}
    with pytest.raises(ValueError, match="no credentials"):
        llm(server, base_url=f"{server.url}?api-version=1&key=secret")


@pytest.mark.parametrize("usage", [{"completion_tokens_details": {"reasoning_tokens": 9}}, {"total_tokens": 9}])
def test_a_reply_cut_off_by_hidden_reasoning_names_the_remedy(start, usage):
    with pytest.raises(BadOutput, match="lower `reasoning_effort`"):
        llm(start(lambda *_: reply(" ", "length", usage))).complete(REQUEST)


def test_a_completion_stored_without_the_optional_fields_is_unchanged():
    stored = {"reply": GOOD, "seed": 1, "served_model": None, "input_tokens": 1, "output_tokens": 2}
    assert Completion.model_validate(stored).model_dump(mode="json") == stored


def test_a_build_survives_a_flagged_prompt_and_traces_what_was_sent(project, server):
    flagged = iter([hosted.openrouter({"messages": [{"content": FORBIDDEN}]}, False)])

    def answer(request, script):
        if request["response_format"]["type"] == "json_schema" or "temperature" in request:
            return error(400, "temperature is fixed" if "temperature" in request else "json_schema is unavailable")
        return next(flagged, completion(script))

    server.on_chat = answer
    project.build(train=1)
    step = api.trace(project.out, project.rows()[0]["id"])["provenance"][0]
    assert step["messages"] == server.requests["llm"][-1]["messages"]
    assert "Answer in json" in prompt(step)
    assert (step["params"]["sampling"]["temperature"], step["params"]["not_sent"]) == (None, ["temperature"])
