"""Local models take turns on the cores but not on a GPU, refuse an absent GPU, and read a shared prompt once."""

import json
import sys
import threading
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support.counted import Counted
from support.tiny_llm import write_tiny_llm

from tonewright import api
from tonewright.audio.clip import Clip
from tonewright.backends.hub.downloads import ModelSource
from tonewright.backends.local import LocalSettings
from tonewright.backends.onnx_session import open_session
from tonewright.backends.rate_limit import RateLimiter
from tonewright.files.warning import warn_once
from tonewright.llm.llama_server import LlamaServer
from tonewright.qc.asr.funasr import FunASRTranscriber
from tonewright.qc.asr.whisper import Whisper
from tonewright.qc.funasr import backend as funasr_backend
from tonewright.tts.kokoro.engine import Kokoro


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
        reply = server.endpoint.send(lambda client: json.loads(client.post("/chat/completions", body).content))
        return reply["timings"]["prompt_n"]

    opening = [{"role": "system", "content": "x" * 300}]  # a token a letter
    server = LlamaServer(write_tiny_llm(tmp_path / "tiny.gguf"), "tiny", 3, 1024, 1, RateLimiter())
    borrow = server.slot_with_prefix
    with closing(server), borrow(opening) as first, borrow(opening) as second, borrow([]) as cold:
        assert tokens_read(opening, first) < 10
        assert tokens_read(opening, second) < 10
        assert tokens_read(opening, cold) > 300


def on_device(backend, device):
    return backend("ours", backend.Settings(kind="any", device=device))


def pretend_torch_sees(gpus, monkeypatch):
    cuda = SimpleNamespace(is_available=lambda: gpus > 0, device_count=lambda: gpus)
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=cuda))
    monkeypatch.setattr(funasr_backend, "require_funasr", lambda name: None)


@pytest.mark.parametrize(("device", "gpus", "warns"), [("auto", 0, True), ("auto", 1, False), ("cpu", 0, False)])
def test_funasr_warns_when_it_falls_back_to_the_cpu(monkeypatch, caplog, device, gpus, warns):
    pretend_torch_sees(gpus, monkeypatch)
    warn_once.cache_clear()
    assert on_device(FunASRTranscriber, device).uses_cores == (not gpus)
    assert ("sees no GPU" in caplog.text) == warns


@pytest.mark.parametrize("backend", [FunASRTranscriber, Whisper, Kokoro])
def test_a_model_on_a_gpu_waits_for_no_other_and_keeps_its_journal_keys(monkeypatch, backend):
    pretend_torch_sees(2, monkeypatch)
    on_cpu, on_gpu, beside_it = (on_device(backend, device) for device in ("cpu", "cuda:1", "cuda:1"))
    with on_cpu.request_slot():
        assert ask_for_a_seat(on_gpu).wait(60)
    with on_gpu.request_slot():
        assert ask_for_a_seat(beside_it).wait(60)
        assert ask_for_a_seat(on_cpu).wait(60)
    assert (on_gpu.gpu, on_gpu.fingerprint) == (1, on_cpu.fingerprint)


@pytest.mark.parametrize(
    ("device", "message"), [("cuda:99", r"CTranslate2 sees \d+ GPUs"), ("gpu", "qc.asr.device: must be cpu, cuda")]
)
def test_whisper_refuses_a_gpu_that_is_absent_before_any_request(draft, server, device, message):
    draft.qc["asr"] = {"kind": "whisper", "device": device}
    with pytest.raises(api.BadInput, match=message):
        draft.build()
    assert server.calls()["llm"] == 0


def test_kokoro_refuses_a_runtime_without_cuda_before_any_request(draft, server, monkeypatch):
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: ["CPUExecutionProvider"])
    draft.spec["tts"] = {"kokoro": {"kind": "kokoro", "device": "cuda"}}
    with pytest.raises(api.BadInput, match="pip install 'onnxruntime-gpu"):
        draft.build()
    assert server.calls()["llm"] == 0


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_onnx_runtimes_own_move_to_the_cpu_is_an_error(monkeypatch):
    from onnxruntime.datasets import get_example

    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: ["CUDAExecutionProvider"])
    with pytest.raises(api.BadInput, match=r"cannot run sigmoid\.onnx on cuda:99"):
        open_session(Path(get_example("sigmoid.onnx")), 1, gpu=99)


def test_whisper_is_put_on_the_gpu_and_a_missing_cuda_library_is_named(monkeypatch, tmp_path):
    class Model:
        is_multilingual, n_mels = True, 80

        def __init__(self, path, **options):
            placed.update(options)

        def generate(self, *_, **__):
            raise RuntimeError("Library libcublas.so.12 is not found or cannot be loaded")

    placed = {}
    (tmp_path / "vocabulary.json").write_text('["<|en|>"]')
    monkeypatch.setattr(ModelSource, "converted", lambda *_: tmp_path)
    monkeypatch.setattr("ctranslate2.models.Whisper", Model)
    monkeypatch.setattr("ctranslate2.get_cuda_device_count", lambda: 2)
    monkeypatch.setattr("ctranslate2.get_supported_compute_types", lambda *_: {"float16", "float32"})
    with pytest.raises(api.StoppedShort, match="failed on cuda:1: Library libcublas"):
        on_device(Whisper, "cuda:1").transcribe(Clip(np.zeros(16_000, np.float32), 16_000), "en")
    assert [placed[name] for name in ("device", "device_index", "compute_type")] == ["cuda", 1, "float32"]
