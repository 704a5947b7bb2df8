"""A stand-in for the CosyVoice package, with the signatures and the failure modes of its commit ace7c47.

It runs behind the real worker, and speaks in the tones that `standin.hear` reads.
"""

import argparse
import csv
import logging
import queue
import random
import re
import sys
import threading
import types
import uuid
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import numpy as np
import soundfile

from support.standin import tone

MARKER = "<|endofprompt|>"
RATE = 24_000
_seeds = threading.local()
has_gpu = False


class Tensor:
    def __init__(self, samples):
        self._samples = samples

    def numpy(self):
        return self._samples[None].astype(np.float32) / 32768


def set_all_random_seed(seed):
    _seeds.last = seed


class CosyVoice2ForCausalLM:
    """The language model as vLLM runs it."""


class ModelRegistry:
    """vLLM's."""

    models = {}
    register_model = models.__setitem__


class TrtContextWrapper:
    def __init__(self, count):
        self.pool = queue.Queue()
        for _ in range(count):
            self.release_estimator("context", "stream")

    def acquire_estimator(self):
        return self.pool.get(timeout=5), "engine"  # upstream waits for ever

    def release_estimator(self, context, stream):
        self.pool.put([context, stream])


class Decoder:
    def __init__(self, contexts):
        self.estimator = TrtContextWrapper(contexts) if contexts else None

    def forward_estimator(self, samples):
        if self.estimator:
            held, _ = self.estimator.acquire_estimator()
            assert len(samples) <= 60 * RATE, "past the engine's longest input"
            self.estimator.release_estimator(*held)
        return samples


class Model:
    def __init__(self, language_model, contexts):
        self.device, self._language_model, self.tokens = "cuda" if has_gpu else "cpu", language_model, {}
        self.flow = types.SimpleNamespace(decoder=Decoder(contexts))

    def llm_job(self, call, uuid):
        self._language_model(call, self.tokens[uuid])

    def token2wav(self, token, uuid):
        if not token:
            raise RuntimeError("Calculated padded input size per channel: (3). Kernel size: (4).")
        return self.flow.decoder.forward_estimator(token[-1])


class CosyVoice2:
    """`on_speech(call)` gives None, other words or samples. It runs in the language model's own thread."""

    def __init__(self, model_dir, load_jit=False, load_trt=False, load_vllm=False, fp16=False, trt_concurrent=1):
        self.sample_rate = RATE
        if load_vllm and has_gpu:
            assert ModelRegistry.models["CosyVoice2ForCausalLM"] is CosyVoice2ForCausalLM
            Path(model_dir, "vllm").mkdir(exist_ok=True)
        self.model = Model(self._language_model, trt_concurrent if load_trt and has_gpu else 0)
        self.frontend = types.SimpleNamespace(text_frontend="wetext", text_normalize=str)
        self.calls, self.on_speech = [], lambda call: None
        self.tokens_before_a_crash = None

    def inference_zero_shot(
        self, tts_text, prompt_text, prompt_wav, zero_shot_spk_id="", stream=False, speed=1.0, text_frontend=True
    ):
        yield from self._infer("zero_shot", tts_text, prompt_text, prompt_wav, zero_shot_spk_id, speed)

    def inference_cross_lingual(
        self, tts_text, prompt_wav, zero_shot_spk_id="", stream=False, speed=1.0, text_frontend=True
    ):
        yield from self._infer("cross_lingual", tts_text, "", prompt_wav, zero_shot_spk_id, speed)

    def inference_instruct2(
        self, tts_text, instruct_text, prompt_wav, zero_shot_spk_id="", stream=False, speed=1.0, text_frontend=True
    ):
        yield from self._infer("instruct2", tts_text, instruct_text, prompt_wav, zero_shot_spk_id, speed)

    def _infer(self, mode, text, prompt, prompt_wav, speaker_id, speed):
        if not isinstance(prompt_wav, str):
            raise TypeError(f"Invalid file: {prompt_wav!r}")
        reference = soundfile.info(prompt_wav)
        assert reference.samplerate >= 16_000
        assert reference.duration <= 30
        if re.match(r'\.+"', text):
            raise IndexError("pop from empty list")
        prompt = "the cached speaker's transcript" if speaker_id else prompt
        call = types.SimpleNamespace(mode=mode, text=text, prompt=prompt, speed=speed, seconds=reference.duration)
        call.seed = getattr(_seeds, "last", None)
        self.calls.append(call)
        name, made = str(uuid.uuid4()), [] if self.tokens_before_a_crash is None else [self.tokens_before_a_crash]
        self.model.tokens[name] = made
        thread = threading.Thread(target=self.model.llm_job, args=(call, name))
        thread.start()
        thread.join()
        for segment in np.array_split(self.model.token2wav(token=made, uuid=name), len(text) // 40 + 1):
            yield {"tts_speech": Tensor(segment)}

    def _language_model(self, call, made):
        self._check_marker(call)
        answer = self.on_speech(call)
        leaked = f"{call.prompt} " if call.mode == "instruct2" and MARKER not in call.prompt else ""
        words = re.sub(r"\[(breath|cough|laughter|sigh)\]", "", leaked + call.text.split(MARKER)[-1])
        hertz = random.Random(call.seed).uniform(150, 300)
        made.append(answer if isinstance(answer, np.ndarray) else tone(answer or words, hertz=hertz, rate=RATE))

    def _check_marker(self, call):
        pass


class CosyVoice3(CosyVoice2):
    def __init__(self, model_dir, load_trt=False, load_vllm=False, fp16=False, trt_concurrent=1):
        super().__init__(model_dir, False, load_trt, load_vllm, fp16, trt_concurrent)

    def _check_marker(self, call):
        assert MARKER in call.prompt + call.text, "no end of prompt"


def AutoModel(**kwargs):
    for version, model in ((2, CosyVoice2), (3, CosyVoice3)):
        if Path(kwargs["model_dir"], f"cosyvoice{version}.yaml").exists():
            return model(**kwargs)
    raise TypeError("No valid model type found!")


def model_folder(folder, version, weights="weights"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"cosyvoice{version}.yaml").write_text("sample_rate: 24000")
    (folder / "llm.pt").write_text(weights)
    return folder


def write_checkout(folder):
    """This module as a clone on disk, for a worker in a process of its own."""
    for module in ("cli/cosyvoice.py", "utils/common.py"):
        (path := folder / "cosyvoice" / module).parent.mkdir(parents=True)
        path.write_text(
            f"import sys\nsys.path.append({str(Path(__file__).parents[1])!r})\nfrom {__name__} import *\nprint('noise')"
        )
    return folder


class Worker:
    """The real worker on loopback, in this process, so that a test can reach its `model`."""

    def __init__(self, folder, version=3, weights="weights", api_key_env=None, port=0, gpu=False, **mode):
        from tonewright.tts.cosyvoice import cosyvoice_worker

        options = {"host": "127.0.0.1", "port": port, "api_key_env": api_key_env, "fp16": False, "checkout": folder}
        options |= {"vllm": False, "tensorrt": False, "concurrency": None} | mode
        names = ("cosyvoice.cli.cosyvoice", "cosyvoice.utils.common", "cosyvoice.vllm.cosyvoice2", "vllm")
        modules = dict.fromkeys(names, sys.modules[__name__])
        with ExitStack() as undo:
            undo.enter_context(mock.patch(f"{__name__}.has_gpu", gpu))
            undo.enter_context(mock.patch.dict("os.environ"))
            undo.enter_context(mock.patch.object(sys, "path", list(sys.path)))
            undo.callback(logging.root.setLevel, logging.root.level)
            undo.callback(lambda: list(map(sys.modules.pop, modules)))
            sys.modules.update(modules)
            self.server = cosyvoice_worker.start(
                argparse.Namespace(model_dir=model_folder(folder, version, weights), **options)
            )
        self.model, self.info = self.server.synthesiser._model, self.server.synthesiser.info
        self.port = self.server.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()


def write_bank(folder, rows):
    """voices.csv and its recordings. A row may give `seconds` and `rate`, which shape its recording."""
    folder.mkdir(exist_ok=True)
    for row in rows:
        rate = row.get("rate", 16_000)
        soundfile.write(folder / row["audio"], tone(row["audio"], row.get("seconds", 2), rate=rate), rate)
    with (folder / "voices.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(
            file, sorted({column for row in rows for column in row} - {"seconds", "rate"}), extrasaction="ignore"
        )
        writer.writeheader()
        writer.writerows(rows)
    return folder / "voices.csv"
