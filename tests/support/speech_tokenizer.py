"""A tiny ONNX model with the inputs and output of CosyVoice's speech tokeniser, and a voice-like clip to give it."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save_model

from tonewright.audio.clip import Clip, decode


def save_tokenizer(path, frames_per_token=4, codes=64, first_code=0, bands=128):
    """Each token is the largest of some fixed random projections of a few frames, up to the length that is given."""
    weights = np.random.RandomState(0).normal(size=(codes, bands, frames_per_token)).astype("f")
    constants = {"weights": weights - weights.mean(axis=(1, 2), keepdims=True), "first": np.array(first_code)}
    constants |= {"start": np.array([0], np.int32), "axis": np.array([2], np.int32)}
    nodes = [
        helper.make_node("Slice", ["feats", "start", "feats_length", "axis"], ["frames"]),
        helper.make_node("Conv", ["frames", "weights"], ["scores"], strides=[frames_per_token]),
        helper.make_node("ArgMax", ["scores"], ["codes"], axis=1),
        helper.make_node("Add", ["codes", "first"], ["indices"]),
    ]
    inputs = [
        helper.make_tensor_value_info("feats", TensorProto.FLOAT, [1, bands, "frames"]),
        helper.make_tensor_value_info("feats_length", TensorProto.INT32, [1]),
    ]
    output = helper.make_tensor_value_info("indices", TensorProto.INT64, [1, 1, "tokens"])
    stored = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, "tokenizer", inputs, [output], stored)
    save_model(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), path)
    return path


def sweep(rate, seconds=1.003):
    """A 16-bit tone that rises to the top of the band over faint noise, so that any other resampler shows."""
    time = np.arange(round(seconds * rate)) / rate
    noise = np.random.RandomState(1).normal(0, 0.003, len(time))
    return decode(Clip((0.5 * np.sin(np.pi * rate / 2 * time**2 / seconds) + noise).astype("f"), rate).encode())
