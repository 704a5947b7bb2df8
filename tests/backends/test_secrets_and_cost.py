"""No key is stored or shown, and `limits.cost` counts what it can."""

import logging

import pytest
from support.project import closed_port_url
from support.standin import Raw, completion

from tonewright import api
from tonewright.backends.secrets import without_secrets

OWN, OTHER, EXTRA = "own-0123456789abcdef", "other-0123456789abcdef", "extra-0123456789abcdef"


def test_no_key_is_stored_whichever_server_echoes_it(project, server, monkeypatch, caplog):
    monkeypatch.setenv("OWN", OWN)
    monkeypatch.setenv("OTHER", OTHER)
    project.qc["asr"]["api_key_env"], project.llm["api_key_env"] = "OWN", "OTHER"
    project.llm["extra_body"] = project.tts["extra_body"] = {"provider": {"api_key": EXTRA}}
    keys = f"{OWN} {OTHER} {EXTRA}"
    refusals, transcripts = [Raw(400, keys.encode())], [keys]
    server.on_chat = lambda _, reply: refusals.pop() if refusals else completion(reply, model=f"deepseek {keys}")
    server.on_transcription = lambda words: transcripts and f"{words} {transcripts.pop()}"
    with caplog.at_level(logging.DEBUG, "tonewright"):
        project.build(train=1)
    assert {server.requests[stage][0]["provider"]["api_key"] for stage in ("llm", "tts")} == {EXTRA}
    rows = str([project.rows(), project.rows("rejects")])
    assert rows.count("[key] [key] [key]") >= 3
    files = b"".join(path.read_bytes() for path in project.out.rglob("*") if path.is_file())
    assert "0123456789abcdef" not in rows + caplog.text + files.decode("latin-1")

    server.calls()
    assert project.build()["version"] == 1 and not any(server.calls().values())
    with pytest.raises(api.BadInput, match=r"holds \[key\].*--spec"):
        api.resplit(project.out, "train", project.folder / "new", tts="speaker")
    api.resplit(project.out, "train", project.folder / "new", llm="writer", spec=project.save())
    assert EXTRA not in (project.folder / "new/manifest.json").read_text()


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ({"apiKey": "short"}, {"apiKey": "[key]"}),
        ({"headers": {"X-Api-Key": "short"}}, {"headers": {"X-Api-Key": "[key]"}}),
        ({"route": ["Bearer abcdefghijklmnop"]}, {"route": ["Bearer [key]"]}),
        (
            {"via": "https://me:pw@example.org/?api_key=abc&n=1"},
            {"via": "https://[key]@example.org/?api_key=[key]&n=1"},
        ),
        ({"eos_token": "</s>", "prompt_cache_key": "a", "max_tokens": 9}, None),
    ],
)
def test_a_secret_in_extra_body_is_known_by_its_name_or_form(given, stored):
    assert without_secrets({"extra_body": given}) == {"extra_body": stored or given}
    assert without_secrets({"reply": {"password": "hunter2"}}) == {"reply": {"password": "hunter2"}}


def test_a_key_in_an_address_is_not_shown(project):
    project.llm["base_url"] = closed_port_url().replace("/v1", "/sk-abcdefghijklmnopqrstuvwxyz/v1")
    with pytest.raises(api.StoppedShort, match=r"Cannot reach .*/\[key\]/v1"):
        project.build(train=1)


def test_a_cost_limit_is_refused_with_no_price_and_warns_of_each_missing_one(draft, caplog):
    draft.spec["limits"] = {"cost": 1}
    with pytest.raises(api.BadInput, match=r"limits\.cost: no back end has a `price`"):
        api.plan(draft.save())
    draft.llm["price"], draft.qc["asr"]["price"] = {"input": 1}, 0
    api.plan(draft.save())
    assert "Give a `price` to 'speaker';" in caplog.text


@pytest.mark.parametrize("stage", ["llm", "tts", "asr"])
def test_requests_that_time_out_count_toward_the_limit(project, server, stage):
    settings = {"llm": project.llm, "tts": project.tts, "asr": project.qc["asr"]}[stage]
    settings.update(timeout=0.2, concurrency=1, price={"input": 1e6, "output": 1e6} if stage == "llm" else 1e6)
    project.spec["limits"], server.delay[stage] = {"cost": 1}, 0.6
    with pytest.raises(api.StoppedShort, match=r"limits\.cost") as stop:
        project.build(train=2)
    assert stop.value.summary["cost"] > 1 and len(server.requests[stage]) <= 1
