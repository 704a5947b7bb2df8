"""Convert a SmolLM checkpoint to a 4-bit GGUF file for llama.cpp."""

from pathlib import Path
from typing import Any

import gguf
import numpy as np

from tonewright.backends.hub.weights import Tensor, read_json, tensors
from tonewright.errors import BadInput

FILE_NAME = "model.gguf"

# Vocabulary size -> llama.cpp's name for the pre-tokeniser.
_PRE_TOKENISERS = {49152: "smollm", 128256: "smaug-bpe"}
_ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "smollm3": gguf.MODEL_ARCH.SMOLLM3}
_CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
# SmolLM3's own template inserts today's date and thinks aloud; this one is repeatable and direct.
_CHATML_NO_THINKING = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n"
    "{% if m.role == 'system' %}## Metadata\n\nReasoning Mode: /no_think\n\n## Custom Instructions\n\n"
    "{% elif m.role == 'assistant' %}<think>\n\n</think>\n{% endif %}{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n<think>\n\n</think>\n{% endif %}"
)


def convert(source: Path, target: Path) -> None:
    config = read_json(source / "config.json")
    architecture = _ARCHITECTURES.get(config.get("model_type"))
    if architecture is None or config["vocab_size"] not in _PRE_TOKENISERS:
        raise BadInput(
            f"{source} is not a SmolLM2 or SmolLM3 checkpoint, and only those are converted. "
            "Give a .gguf file as `model`, or serve the model and use `kind: openai`."
        )
    writer = gguf.GGUFWriter(target / FILE_NAME, gguf.MODEL_ARCH_NAMES[architecture])
    _add_shape(writer, config)
    _add_vocabulary(writer, config, read_json(source / "tokenizer.json"))
    writer.add_chat_template(_CHATML_NO_THINKING if config["model_type"] == "smollm3" else _CHATML)

    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    for name, tensor in tensors(source):
        if name.endswith("q_proj.weight"):
            tensor = _interleave_rotary_pairs(tensor, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            tensor = _interleave_rotary_pairs(tensor, config["num_key_value_heads"])
        gguf_name = names.get_name(name, try_suffixes=(".weight",))
        assert gguf_name is not None, name
        if tensor.ndim == 1:
            writer.add_tensor(gguf_name, tensor)
            continue
        # The embedding doubles as the output layer, where 4 bits would hurt most.
        kind = gguf.GGMLQuantizationType["Q8_0" if "embed" in name else "Q4_0"]
        writer.add_tensor(gguf_name, gguf.quantize(tensor, kind), raw_dtype=kind)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _interleave_rotary_pairs(weight: Tensor, heads: int) -> Tensor:
    """Transformers rotates a head's two halves; llama.cpp rotates neighbouring rows."""
    halves = weight.reshape(heads, 2, -1, weight.shape[1])
    return np.ascontiguousarray(halves.swapaxes(1, 2)).reshape(weight.shape)


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)


def _add_vocabulary(writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    tokens = {index: (text, gguf.TokenType.NORMAL) for text, index in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    ordered = [tokens[index] for index in range(config["vocab_size"])]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_PRE_TOKENISERS[config["vocab_size"]])
    writer.add_token_list([text for text, _ in ordered])
    writer.add_token_types([kind for _, kind in ordered])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
