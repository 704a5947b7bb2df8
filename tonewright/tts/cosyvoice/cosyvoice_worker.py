"""Tonewright's worker for CosyVoice 2 and 3. Run it with CosyVoice's own Python, in its checkout:

    python cosyvoice_worker.py --model-dir pretrained_models/Fun-CosyVoice3-0.5B

GET /info describes the model. POST /speak takes JSON: `text`, `reference` (a 16-bit WAV in base64), `seed`,
optionally `speed`, and at most one of `transcript` and `instruction`. It answers with a whole WAV, or with
an error status and {"error": ...}.

The worker is one file, so that it can be copied to a host without Tonewright.
"""

import argparse
import base64
import hashlib
import hmac
import importlib
import io
import json
import logging
import os
import re
import socket
import sys
import tempfile
import threading
import wave
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

PROTOCOL = 1
MAX_REQUEST_BYTES = 8 * 2**20
MAX_CHARACTERS = {"text": 2000, "transcript": 2000, "instruction": 80}  # a long instruction gets read aloud
SYSTEM_TEXT, END_OF_PROMPT = "You are a helpful assistant.", "<|endofprompt|>"
EVENT_TOKENS = re.compile(r"\[(breath|cough|laughter|sigh)\]")
PINNED_TRANSFORMERS = "4.51.3"
VLLM_CONCURRENCY = 16
VLLM_NOTE = "vllm/tonewright-revision"  # in the folder where CosyVoice keeps its model converted for vLLM
MAX_TENSORRT_CONTEXTS = 4  # each takes GPU memory of its own

log = logging.getLogger("cosyvoice_worker")


class CannotStart(Exception):
    """The worker cannot load its model or open its port."""


class Refused(Exception):
    """A request that is answered with an error status."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Request:
    """A validated /speak request."""

    text: str
    transcript: str  # of the reference, whose delivery is then copied along with its timbre
    instruction: str
    reference: bytes
    seed: int
    speed: float


def parse_request(body: bytes) -> Request:
    try:
        fields = json.loads(body)
        reference = base64.b64decode(fields["reference"], validate=True)
        seed, speed = fields["seed"], fields.get("speed", 1.0)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise Refused("send a JSON object with `text`, `seed`, and `reference` in base64") from None
    if type(seed) is not int or not 0 <= seed < 2**32:
        raise Refused("`seed` must be a whole number from 0 to 4294967295")
    if type(speed) not in (int, float) or not 0.5 <= speed <= 2:
        raise Refused("`speed` must be from 0.5 to 2")
    text, transcript, instruction = (_plain_text(name, fields.get(name, "")) for name in MAX_CHARACTERS)
    if not any(character.isalnum() for character in EVENT_TOKENS.sub("", text)):
        raise Refused("`text` has nothing to pronounce")
    if transcript and instruction:
        raise Refused("CosyVoice takes a `transcript` or an `instruction`, not both")
    _check_reference(reference)
    # CosyVoice's sentence splitter crashes on an opening ellipsis before a quote.
    text = re.sub(r"^[.?!;:。？！；：、\s]+(?=[\"”])", "", text)
    return Request(text, transcript, instruction, reference, seed, float(speed))


def _plain_text(name: str, text: Any) -> str:
    if not isinstance(text, str) or len(text) > MAX_CHARACTERS[name]:
        raise Refused(f"`{name}` must be text of at most {MAX_CHARACTERS[name]} characters")
    # An invented tag does nothing or is read out, and version 3 takes [a] for a pronunciation.
    if tag := re.search(r"<\||\|>|<[^<>]*>|\[[^\[\]]*\]", EVENT_TOKENS.sub(" ", text)):
        raise Refused(f"`{name}` holds {tag[0]!r}, which is neither words nor one of CosyVoice's events")
    return " ".join(text.split())


def _check_reference(data: bytes) -> None:
    try:
        with wave.open(io.BytesIO(data)) as file:
            rate = file.getframerate()
            frames = len(file.readframes(len(data))) // (file.getsampwidth() * file.getnchannels())
    except (wave.Error, EOFError, RuntimeError):
        raise Refused("`reference` is not a 16-bit WAV") from None
    if rate < 16_000:
        raise Refused(f"`reference` is sampled at {rate} Hz, and CosyVoice needs 16000 or more")
    if not rate <= frames <= 30 * rate:
        raise Refused(f"`reference` lasts {frames / rate:.1f} s, and must last from 1 to 30 s")


@dataclass(frozen=True)
class Mode:
    """How the model is run."""

    fp16: bool
    vllm: bool
    tensorrt: bool
    concurrency: int

    @property
    def accelerators(self) -> list[str]:
        return ["vllm"] * self.vllm + ["tensorrt"] * self.tensorrt

    @property
    def uses_seed(self) -> bool:
        """CosyVoice has one seed for the whole process, and passes none to vLLM."""
        return self.concurrency == 1 and not self.vllm


class Synthesiser:
    """A loaded CosyVoice model, which speaks up to `mode.concurrency` requests at a time."""

    def __init__(self, checkout: Path, folder: Path, mode: Mode) -> None:
        self.version, self._mode = _version_in(folder), mode
        sys.path[:0] = [str(checkout), str(checkout / "third_party" / "Matcha-TTS")]
        try:
            self._set_seed = importlib.import_module("cosyvoice.utils.common").set_all_random_seed
            from_folder = importlib.import_module("cosyvoice.cli.cosyvoice").AutoModel
        except (ImportError, AttributeError) as error:
            raise CannotStart(
                f"{sys.executable} cannot import CosyVoice from {checkout}: {error}. Use the Python that has "
                "CosyVoice's requirements, and name with --checkout a clone from 2026 or later."
            ) from None
        logging.getLogger().setLevel(logging.WARNING)  # importing it switches on every library's debug log
        revision = _hash_of_weights(folder)
        if mode.vllm:
            _prepare_vllm(folder, revision)
        self._model = self._load(from_folder, checkout, folder)
        if mode.vllm:
            with suppress(OSError):  # a read-only folder
                (folder / VLLM_NOTE).write_text(revision)
        self._slots = threading.Semaphore(mode.concurrency)
        self.info = {
            "protocol": PROTOCOL,
            "model": folder.name,
            "version": self.version,
            "revision": revision,
            "sample_rate": int(self._model.sample_rate),
            "device": str(self._model.model.device),
            "normaliser": getattr(self._model.frontend, "text_frontend", None) or None,
            "transformers": getattr(sys.modules.get("transformers"), "__version__", None),
            "accelerators": mode.accelerators,
            "concurrency": mode.concurrency,
            "uses_seed": mode.uses_seed,
        }

    def speak(self, request: Request) -> bytes:
        with self._slots, tempfile.TemporaryDirectory() as folder:
            reference = Path(folder, "reference.wav")  # it wants a path, which it opens several times
            reference.write_bytes(request.reference)
            if self._mode.uses_seed:
                self._set_seed(request.seed)
            segments = [piece["tts_speech"].numpy().ravel() for piece in self._start(request, str(reference))]
        return _wav(segments, self._model.sample_rate)

    def _load(self, from_folder: Any, checkout: Path, folder: Path) -> Any:
        mode = self._mode
        options = {"load_vllm": mode.vllm, "load_trt": mode.tensorrt, "fp16": mode.fp16}
        try:
            contexts = min(mode.concurrency, MAX_TENSORRT_CONTEXTS)
            model = from_folder(model_dir=str(folder), trt_concurrent=contexts, **options)
        except Exception as error:
            remedy = "Check that its download finished, and that the GPU has room."
            if "matcha" in str(error).lower():
                remedy = f"Run `git submodule update --init --recursive` in {checkout}."
            elif isinstance(error, ImportError) and "tensorrt" in str(error):
                remedy = "Install the `tensorrt` lines of CosyVoice's requirements.txt, or leave out --tensorrt."
            raise CannotStart(f"CosyVoice cannot load {folder}: {_described(error)}. {remedy}") from None
        if mode.accelerators and str(model.model.device) == "cpu":  # CosyVoice would switch them off and go on
            raise CannotStart(f"--{mode.accelerators[0]} needs a GPU, and torch sees none. Check the NVIDIA driver.")
        try:
            SegmentGuard(model.model)
            if mode.tensorrt:
                TensorRTGuard(model.model.flow.decoder)
            # Its normalisers are not known to be safe in several threads.
            model.frontend.text_normalize = _one_at_a_time(model.frontend.text_normalize)
        except AttributeError as error:
            raise CannotStart(f"The CosyVoice in {checkout} has changed ({error}). Check out ace7c47.") from None
        return model

    def _start(self, request: Request, reference: str) -> Any:
        """Call the inference mode that fits. None gets a `zero_shot_spk_id`, which would replace the instruction."""
        text, speed, system = request.text, request.speed, SYSTEM_TEXT if self.version == 3 else ""
        if request.transcript:
            prompt = (system and system + END_OF_PROMPT) + request.transcript
            return self._model.inference_zero_shot(text, prompt, reference, speed=speed)
        # Version 3 comes here with no instruction too: a marker in the text would stop it being split.
        if prompt := f"{system} {request.instruction}".strip():
            return self._model.inference_instruct2(text, prompt + END_OF_PROMPT, reference, speed=speed)
        return self._model.inference_cross_lingual(text, reference, speed=speed)


class SegmentGuard:
    """Makes a failure inside CosyVoice's model fail its own request, and no other.

    CosyVoice generates a segment's tokens in a thread. If that dies, it voices the tokens so far as if they were all.
    """

    def __init__(self, model: Any) -> None:
        self._generate, self._voice = model.llm_job, model.token2wav
        self._errors: dict[str, BaseException] = {}  # by the `uuid` that CosyVoice gives each segment
        model.llm_job, model.token2wav = self._llm_job, self._token2wav

    def _llm_job(self, *arguments: Any) -> None:
        try:
            self._generate(*arguments)
        except BaseException as error:
            self._errors[arguments[-1]] = error

    def _token2wav(self, **arguments: Any) -> Any:
        if arguments["uuid"] in self._errors:
            raise self._errors.pop(arguments["uuid"])
        return self._voice(**arguments)


class TensorRTGuard:
    """Puts back the TensorRT context that a failed segment took. Once all are lost, CosyVoice would wait for ever."""

    def __init__(self, decoder: Any) -> None:
        self._forward, self._contexts = decoder.forward_estimator, decoder.estimator
        self._acquire, self._thread = self._contexts.acquire_estimator, threading.local()
        decoder.forward_estimator, self._contexts.acquire_estimator = self._forward_estimator, self._acquire_estimator

    def _acquire_estimator(self) -> Any:
        self._thread.held, engine = self._acquire()
        return self._thread.held, engine

    def _forward_estimator(self, *arguments: Any, **options: Any) -> Any:
        self._thread.held = None
        try:
            return self._forward(*arguments, **options)
        except Exception:
            if self._thread.held:
                self._contexts.release_estimator(*self._thread.held)
            raise


def _one_at_a_time(function: Any) -> Any:
    lock = threading.Lock()

    def locked(*arguments: Any, **options: Any) -> Any:
        with lock:
            return function(*arguments, **options)

    return locked


def _prepare_vllm(folder: Path, revision: str) -> None:
    """Register CosyVoice's language model with vLLM, and refuse a copy of it that was made from other weights."""
    if (note := folder / VLLM_NOTE).exists() and note.read_text() != revision:
        raise CannotStart(f"{note.parent} was converted from other weights. Delete it, and it is made again.")
    os.environ.setdefault("VLLM_ENABLE_V1_MULTIPROCESSING", "0")  # a spawned engine would lack the registration
    try:
        model = importlib.import_module("cosyvoice.vllm.cosyvoice2").CosyVoice2ForCausalLM
        importlib.import_module("vllm").ModelRegistry.register_model("CosyVoice2ForCausalLM", model)
    except ImportError as error:
        raise CannotStart(f"--vllm needs vLLM in {sys.executable}: {error}. Install 0.11.0 or 0.9.0.") from None


def _version_in(folder: Path) -> int:
    """Return the model's version. Called before loading, as CosyVoice would try to download a missing folder."""
    if (folder / "cosyvoice.yaml").exists():
        raise CannotStart(f"{folder} holds the first CosyVoice. Download version 2 or 3.")
    for version in (2, 3):
        if (folder / f"cosyvoice{version}.yaml").exists():
            return version
    raise CannotStart(f"{folder} has no cosyvoice2.yaml or cosyvoice3.yaml. Give --model-dir a downloaded model.")


def _hash_of_weights(folder: Path) -> str:
    """Hash the files that CosyVoice loads, so that a model has one hash from either hub and under any name."""
    total = hashlib.sha256()
    for pattern in ("cosyvoice?.yaml", "llm.pt", "flow.pt", "hift.pt", "campplus.onnx", "speech_tokenizer_v?.onnx"):
        for path in sorted(folder.glob(pattern)):
            with path.open("rb") as file:
                while block := file.read(2**20):
                    total.update(block)
    return total.hexdigest()[:16]


def _wav(segments: list[Any], rate: int) -> bytes:
    import numpy as np

    if not sum(map(len, segments)):
        raise RuntimeError("it made no audio")
    samples = np.concatenate(segments).astype(np.float32)
    if not np.isfinite(samples).all():
        raise RuntimeError("it made samples that are not numbers; try without --fp16")
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, rate, len(samples), "NONE", ""))
        file.writeframes(np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16).tobytes())
    return buffer.getvalue()


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


class Server(ThreadingHTTPServer):
    """The HTTP server around one `Synthesiser`."""

    request_queue_size = 128
    synthesiser: Synthesiser

    def __init__(self, host: str, port: int, key: str | None) -> None:
        """Tries the port at once, but refuses connections until `open_with`."""
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), Handler, bind_and_activate=False)
        self.key = key
        try:
            self.server_bind()
        except (OSError, OverflowError) as error:
            raise self._cannot_listen(error) from None

    def open_with(self, synthesiser: Synthesiser) -> None:
        self.synthesiser = synthesiser
        try:
            self.server_activate()
        except OSError as error:  # another worker was loading too, and finished first
            raise self._cannot_listen(error) from None

    def _cannot_listen(self, error: Exception) -> CannotStart:
        self.server_close()
        host, port = self.server_address[:2]
        return CannotStart(f"Cannot listen on {host!s}, port {port}: {error}. Change --host or --port.")

    def handle_error(self, request: Any, client_address: Any) -> None:
        log.warning("Lost the request from %s: %s", client_address[0], sys.exc_info()[1])


class Handler(BaseHTTPRequestHandler):
    """Answers GET /info and POST /speak."""

    server: Server
    timeout = 60  # for a client that falls silent

    def do_GET(self) -> None:
        try:
            self._answer()
        except Refused as refusal:
            self._send(refusal.status, json.dumps({"error": str(refusal)}).encode())

    do_POST = do_GET

    def _answer(self) -> None:
        body, synthesiser = self._read_body(), self.server.synthesiser
        given = self.headers.get("Authorization", "").encode()
        if self.server.key and not hmac.compare_digest(given, f"Bearer {self.server.key}".encode()):
            raise Refused("the key is missing or wrong", 401)
        if (self.command, self.path) == ("GET", "/info"):
            return self._send(200, json.dumps(synthesiser.info).encode())
        if (self.command, self.path) != ("POST", "/speak"):
            raise Refused("the routes are GET /info and POST /speak", 404)
        if self.headers.get_content_type() != "application/json":  # which a web page cannot send here unasked
            raise Refused("send application/json", 415)
        request = parse_request(body)
        try:
            audio = synthesiser.speak(request)
        except Exception as error:
            log.exception("CosyVoice failed on %r", request.text)
            raise Refused(f"CosyVoice failed with {_described(error)}", 500) from None
        # Each clip says what made it, as the worker may have been restarted with another model.
        return self._send(200, audio, {"Content-Type": "audio/wav", "X-Worker-Info": json.dumps(synthesiser.info)})

    def _read_body(self) -> bytes:
        length = self.headers.get("Content-Length", "0")
        if not re.fullmatch(r"[0-9]{1,18}", length) or "Transfer-Encoding" in self.headers:
            raise Refused("state the request's Content-Length", 411)
        if int(length) > MAX_REQUEST_BYTES:
            raise Refused(f"a request may hold {MAX_REQUEST_BYTES // 2**20} MB", 413)
        return self.rfile.read(int(length))

    def _send(self, status: int, body: bytes, headers: dict[str, str] | None = None) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass


def start(options: argparse.Namespace) -> Server:
    key = os.environ.get(options.api_key_env, "").strip() if options.api_key_env else None
    if key == "":
        raise CannotStart("The variable that --api-key-env names holds no key. Set it.")
    if options.concurrency is not None and not 1 <= options.concurrency <= 256:
        raise CannotStart("--concurrency must be from 1 to 256.")
    concurrency = options.concurrency or (VLLM_CONCURRENCY if options.vllm else 1)
    mode = Mode(options.fp16, options.vllm, options.tensorrt, concurrency)
    server = Server(options.host, options.port, key)
    server.open_with(Synthesiser(options.checkout.resolve(), options.model_dir.resolve(), mode))
    info, (host, port) = server.synthesiser.info, server.socket.getsockname()[:2]
    # With vLLM, transformers does not run the language model, and upstream pairs vLLM 0.11 with a newer one.
    if info["transformers"] not in (None, PINNED_TRANSFORMERS) and not mode.vllm:
        log.warning(
            "Warning: transformers is %s, and CosyVoice pins %s. Newer ones have made it speak fluent nonsense.",
            info["transformers"],
            PINNED_TRANSFORMERS,
        )
    if info["device"] == "cpu":
        log.warning("Warning: torch sees no GPU, so CosyVoice runs on the CPU and requests may time out.")
    if not info["normaliser"]:
        log.warning("Warning: neither ttsfrd nor wetext loaded, so numbers and dates may be misread.")
    if not key and not host.startswith(("127.", "::1")):
        log.warning("Warning: anyone who can reach this port can use the model. Give --api-key-env.")
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    log.info("Serving CosyVoice%s, revision %s, at %s", info["version"], info["revision"], address)
    return server


def main() -> int:
    parser = argparse.ArgumentParser(description="Serve CosyVoice 2 or 3 to Tonewright.")
    parser.add_argument("--model-dir", type=Path, required=True, help="the folder of a downloaded model")
    parser.add_argument("--checkout", type=Path, default=Path(), help="the CosyVoice clone; this folder by default")
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 to serve other machines")
    parser.add_argument("--port", type=int, default=8100)
    parser.add_argument("--api-key-env", help="the variable that holds the key which clients must send")
    parser.add_argument("--fp16", action="store_true", help="run in half precision")
    parser.add_argument("--vllm", action="store_true", help="run the language model on vLLM, which batches requests")
    parser.add_argument("--tensorrt", action="store_true", help="run the flow decoder on TensorRT")
    parser.add_argument("--concurrency", type=int, help=f"lines spoken at once: 1, or {VLLM_CONCURRENCY} with --vllm")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        start(parser.parse_args()).serve_forever()
    except CannotStart as error:
        log.error("Error: %s", error)
        return 2
    except KeyboardInterrupt:
        pass
    return 0


if __name__ == "__main__":
    sys.exit(main())
