"""Convert a Whisper checkpoint for CTranslate2, whose own converter needs torch."""

from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec

from tonewright.backends.hub.weights import Tensor, read_json, tensors


def convert(source: Path, target: Path) -> None:
    config = read_json(source / "config.json")
    generation = read_json(source / "generation_config.json")
    weights = dict(tensors(source, "model."))
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    _fill(spec.encoder.conv1, weights, "encoder.conv1")
    _fill(spec.encoder.conv2, weights, "encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["decoder.embed_tokens.weight"]
    for name, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = weights[f"{name}.embed_positions.weight"]
        _fill_norm(stack.layer_norm, weights, f"{name}.layer_norm")
        for index, layer in enumerate(stack.layer):
            _fill_layer(layer, weights, f"{name}.layers.{index}")

    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation.get("alignment_heads", [])
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.register_vocabulary(_vocabulary(read_json(source / "tokenizer.json"), config["vocab_size"]))
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))


def _fill_layer(layer: Any, weights: dict[str, Tensor], at: str) -> None:
    own = f"{at}.self_attn"
    _fill(layer.self_attention.linear[0], weights, f"{own}.q_proj", f"{own}.k_proj", f"{own}.v_proj")
    _fill(layer.self_attention.linear[1], weights, f"{own}.out_proj")
    _fill_norm(layer.self_attention.layer_norm, weights, f"{own}_layer_norm")
    if at.startswith("decoder"):
        cross = f"{at}.encoder_attn"
        _fill(layer.attention.linear[0], weights, f"{cross}.q_proj")
        _fill(layer.attention.linear[1], weights, f"{cross}.k_proj", f"{cross}.v_proj")
        _fill(layer.attention.linear[2], weights, f"{cross}.out_proj")
        _fill_norm(layer.attention.layer_norm, weights, f"{cross}_layer_norm")
    _fill(layer.ffn.linear_0, weights, f"{at}.fc1")
    _fill(layer.ffn.linear_1, weights, f"{at}.fc2")
    _fill_norm(layer.ffn.layer_norm, weights, f"{at}.final_layer_norm")


def _fill(spec: Any, weights: dict[str, Tensor], *names: str) -> None:
    """Stack the named projections into one. Whisper's key projections have no bias."""
    parts = [weights[f"{name}.weight"] for name in names]
    zeros = np.zeros(len(parts[0]), np.float32)
    spec.weight = np.concatenate(parts)
    spec.bias = np.concatenate([weights.get(f"{name}.bias", zeros) for name in names])


def _fill_norm(spec: Any, weights: dict[str, Tensor], name: str) -> None:
    spec.gamma, spec.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]


def _vocabulary(tokenizer: dict[str, Any], size: int) -> list[str]:
    by_id = {index: text for text, index in tokenizer["model"]["vocab"].items()}
    by_id |= {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    timestamps = [f"<|{step * 0.02:.2f}|>" for step in range(size - len(by_id))]
    return [by_id[index] for index in range(len(by_id))] + timestamps
