"""llama.cpp's server on loopback, with each prompt's fixed prefix computed once and shared by all slots."""

import queue
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tonewright.backends.activity import announce
from tonewright.backends.endpoint import Endpoint
from tonewright.backends.rate_limit import RateLimiter
from tonewright.errors import BackendDown
from tonewright.llm.base import Message
from tonewright.schemas.base import digest
from tonewright.schemas.settings import EndpointSettings

# A prefix's state is about 40 MB on disk. This many hold both stepwise families in two languages, with their reworders.
_MAX_SAVED_PREFIXES = 16


class LlamaServer:
    """A running llama.cpp server for one GGUF file. Each of its slots serves one request at a time."""

    def __init__(self, weights: Path, model: str, slots: int, context: int, threads: int, pace: RateLimiter) -> None:
        try:
            import xllamacpp
        except ImportError as error:
            raise BackendDown(
                f"The embedded LLM cannot start: {error}. On Debian or Ubuntu, run `apt install libgomp1`."
            ) from error
        key = secrets.token_hex(16)  # other users of this machine can reach loopback too
        self._states = TemporaryDirectory(prefix="tonewright-llm-")
        params = xllamacpp.CommonParams()
        params.model.path = str(weights)
        params.hostnames, params.api_keys, params.ui = ["127.0.0.1"], [key], False
        params.n_parallel, params.n_ctx = slots, slots * context
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
        # The weights are repacked on loading, so mapping the file would hold them twice.
        params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
        params.slot_save_path = f"{self._states.name}/"
        params.cache_ram_mib, params.verbosity, params.warmup, params.use_jinja = 0, 0, False, True
        try:
            with announce(f"Loading {model}"):
                self._server = xllamacpp.Server(params)
        except RuntimeError as error:
            self._states.cleanup()
            raise BackendDown(f"llama.cpp cannot load {weights}: {error}. If it is damaged, delete it.") from error

        self._address = self._server.listening_address
        settings = EndpointSettings(kind="embedded", model=model, base_url=f"{self._address}/v1", timeout=3600.0)
        self.endpoint = Endpoint(model, settings, key, pace)
        self._saved: set[str] = set()
        self._saving = threading.Lock()
        self._free: queue.SimpleQueue[int] = queue.SimpleQueue()
        for slot in range(slots):
            self._free.put(slot)

    @contextmanager
    def slot_with_prefix(self, prefix: list[Message]) -> Iterator[int]:
        """Borrow a slot whose KV cache already holds the messages in `prefix`."""
        slot, name = self._free.get(), digest(prefix)
        try:
            with self._saving:
                if name in self._saved:
                    self._post(f"slots/{slot}?action=restore", {"filename": name})
                elif prefix and len(self._saved) < _MAX_SAVED_PREFIXES:
                    messages = [*prefix, {"role": "user", "content": "."}]
                    self._post("v1/chat/completions", {"messages": messages, "max_tokens": 1, "id_slot": slot})
                    self._post(f"slots/{slot}?action=save", {"filename": name})
                    self._saved.add(name)
            yield slot
        finally:
            self._free.put(slot)

    def close(self) -> None:
        self.endpoint.close()
        del self._server  # its destructor stops the server
        self._states.cleanup()

    def _post(self, route: str, body: dict[str, Any]) -> None:
        self.endpoint.send(lambda client: client.post(f"{self._address}/{route}", body))
