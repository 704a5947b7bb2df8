"""Local models take turns on the cores, compute a shared prompt prefix once, and say when they lack a GPU."""

import sys
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest
from support.counted import Counted
from support.tiny_llm import write_tiny_llm

from tonewright.backends.local import LocalSettings
from tonewright.backends.rate_limit import RateLimiter
from tonewright.llm.llama_server import LlamaServer
from tonewright.qc.funasr import model as funasr_model


class TwoAtOnce(Counted):
    concurrency = 2


def ask_for_a_seat(backend):
    seated = threading.Event()

    def sit():
        with backend.request_slot():
            seated.set()

    threading.Thread(target=sit, daemon=True).start()
    return seated


def test_one_local_models_requests_share_the_cores_and_another_model_waits():
    first, second = (TwoAtOnce(name, LocalSettings(kind="counted", model=name)) for name in ("first", "second"))
    with first.request_slot():
        rival = ask_for_a_seat(second)
        assert ask_for_a_seat(first).wait(60)
        assert not rival.wait(0.3)
    assert rival.wait(60)


def test_a_slot_that_never_read_a_prompts_opening_does_not_read_it_again(tmp_path):
    def tokens_read(opening, slot):
        body = {"messages": [*opening, {"role": "user", "content": "Hi"}], "max_tokens": 1, "id_slot": slot}
        reply = server.endpoint.send(lambda client: client.post("chat/completions", body=body, cast_to=object))
        return reply["timings"]["prompt_n"]

    opening = [{"role": "system", "content": "x" * 300}]  # a token a letter
    server = LlamaServer(write_tiny_llm(tmp_path / "tiny.gguf"), "tiny", 3, 1024, 1, RateLimiter())
    borrow = server.slot_with_prefix
    with closing(server), borrow(opening) as first, borrow(opening) as second, borrow([]) as cold:
        assert tokens_read(opening, first) < 10
        assert tokens_read(opening, second) < 10
        assert tokens_read(opening, cold) > 300


@pytest.mark.parametrize(("device", "gpus", "warns"), [("auto", 0, True), ("auto", 1, False), ("cpu", 0, False)])
def test_funasr_warns_when_it_falls_back_to_the_cpu(monkeypatch, caplog, device, gpus, warns):
    cuda = SimpleNamespace(is_available=lambda: gpus > 0, device_count=lambda: gpus)
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=cuda))
    assert funasr_model._usable(device) == ("cuda" if gpus else "cpu")
    assert ("sees no GPU" in caplog.text) == warns
