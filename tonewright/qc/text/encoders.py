"""Sentence encoders that run without torch. Each turns a text into a vector whose direction is its meaning.

Texts are encoded one at a time, so that a vector never depends on what else was in a batch.
"""

import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from tonewright.backends.hub.downloads import ModelSource, pinned_revision
from tonewright.errors import BackendDown

Floats = NDArray[np.float32]
TokenEncoder = Callable[[list[int]], Floats]  # token ids to one vector a token
_MAX_TOKENS = 256


@cache
def load_encoder(repo: str) -> Callable[[str], Floats]:
    """Download and load a model. Its ONNX export is used if it has one, and otherwise its checkpoint."""
    from tokenizers import Tokenizer, Truncation

    try:
        source = ModelSource(repo, pinned_revision(repo))
        folder = source.fetch("config.json", "tokenizer.json", "onnx/model.onnx", "model.safetensors")
    except BackendDown as error:
        raise BackendDown(
            f"Texts cannot be compared by meaning without the sentence encoder {repo}. {error.__cause__ or error}\n"
            "Check the network and the free disk space. With `qc.max_similarity: null`, only wording is compared."
        ) from error
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.padding, tokenizer.truncation = None, Truncation(_MAX_TOKENS)
    compiled = tokenizer.compile()
    exported = folder / "onnx" / "model.onnx"
    model = _onnx_model(exported) if exported.exists() else _Bert(folder)
    return lambda text: model(list(compiled.encode(text).ids)).mean(axis=0)


def _onnx_model(path: Path) -> TokenEncoder:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])

    def run(tokens: list[int]) -> Floats:
        ids = np.array([tokens], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return np.asarray(session.run(None, inputs)[0][0])

    return run


class _Bert:
    """BERT's forward pass in numpy. The 380 MB table of word vectors stays on disk."""

    _WORDS = "embeddings.word_embeddings.weight"

    def __init__(self, folder: Path) -> None:
        from safetensors import safe_open
        from threadpoolctl import ThreadpoolController

        from tonewright.backends.hub.weights import read_json

        self._config, self._threads = read_json(folder / "config.json"), ThreadpoolController()
        self._file = cast(Any, safe_open(folder / "model.safetensors", "np"))  # its methods are untyped
        self._lock = threading.Lock()  # the limit on BLAS threads is set for the whole process
        names = set(self._file.keys()) - {self._WORDS}
        self._weights = {name: self._file.get_tensor(name) for name in names}

    def __call__(self, tokens: list[int]) -> Floats:
        words = self._file.get_slice(self._WORDS)
        x = np.concatenate([words[token : token + 1] for token in tokens])
        x += self._weights["embeddings.position_embeddings.weight"][: len(tokens)]
        x = self._norm(x + self._weights["embeddings.token_type_embeddings.weight"][0], "embeddings")
        with self._lock, self._threads.limit(limits=1, user_api="blas"):  # the matrices are too small to share out
            for layer in range(self._config["num_hidden_layers"]):
                x = self._layer(x, f"encoder.layer.{layer}")
        return x

    def _layer(self, x: Floats, name: str) -> Floats:
        from scipy.special import erf, softmax

        shape = (len(x), self._config["num_attention_heads"], -1)
        query, key, value = (
            self._dense(x, f"{name}.attention.self.{part}").reshape(shape).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        attended = softmax(query @ key.swapaxes(1, 2) / query.shape[-1] ** 0.5, axis=-1) @ value
        attended = self._dense(attended.swapaxes(0, 1).reshape(x.shape), f"{name}.attention.output.dense")
        x = self._norm(x + attended, f"{name}.attention.output")
        wide = self._dense(x, f"{name}.intermediate.dense")
        wide *= (1 + erf(wide / 2**0.5)) / 2
        return self._norm(x + self._dense(wide, f"{name}.output.dense"), f"{name}.output")

    def _dense(self, x: Floats, name: str) -> Floats:
        return np.asarray(x @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"])

    def _norm(self, x: Floats, name: str) -> Floats:
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + self._config["layer_norm_eps"])
        return np.asarray(x * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"])
