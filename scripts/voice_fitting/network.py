"""The parts of Kokoro that the style vector reaches, in torch, so that a loss has a gradient in the style.

The weights are read from the ONNX file that the product runs. Signals are frames x channels.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from torch import Tensor
from torch.nn import functional

from tonewright.backends.hub.downloads import KOKORO, ModelSource, pinned_revision
from tonewright.backends.hub.weights import read_json

SOURCE = ModelSource(KOKORO, pinned_revision(KOKORO))
_DECODER, _GENERATOR = "/decoder/decoder", "/decoder/decoder/generator"


class Network:
    def __init__(self) -> None:
        folder = SOURCE.fetch("onnx/model.onnx", "tokenizer.json")
        model = onnx.load(folder / "onnx/model.onnx")
        self._ids = read_json(folder / "tokenizer.json")["model"]["vocab"]
        self._nodes = {node.name: node for node in model.graph.node}
        self._weights = {w.name: torch.tensor(onnx.numpy_helper.to_array(w)) for w in model.graph.initializer}
        self.read, self._lstm, self._kernel = cache(self._read), cache(self._new_lstm), cache(self._new_kernel)
        texts = [
            self._nodes[name].output[0] for name in ("/encoder/bert_encoder/Add", "/encoder/text_encoder/lstm/LSTM")
        ]
        self._reader = _part_of(model, "input_ids", onnx.TensorProto.INT64, texts)
        pitch, harmonics = self._nodes[f"{_GENERATOR}/f0_upsamp/Resize"], self._nodes[f"{_GENERATOR}/Concat_3"]
        self._exciter = _part_of(model, pitch.input[0], onnx.TensorProto.FLOAT, harmonics.output)

    def _read(self, symbols: str) -> tuple[Tensor, ...]:
        """What the prosody and the decoder know of each token."""
        ids = [0, *(self._ids[symbol] for symbol in symbols if symbol in self._ids), 0]
        return tuple(torch.tensor(x).reshape(len(ids), -1) for x in self._reader(np.array([ids])))

    def durations(self, symbols: str, style: Tensor) -> tuple[Tensor, Tensor]:
        """Each token's length in frames of 25 ms, and its state for `contours`."""
        x, style, at = self.read(symbols)[0], style[128:], "/encoder/predictor"
        tiled = style.expand(len(x), -1)
        for layer in (0, 2, 4):
            x = self._lstm(f"{at}/text_encoder/lstms.{layer}")(torch.cat([x, tiled], 1))[0]
            scale, shift = self._modulation(f"{at}/text_encoder/lstms.{layer + 1}", style)
            x = functional.layer_norm(x, (512,), scale, shift)
        states, last = torch.cat([x, tiled], 1), f"{at}/duration_proj/linear_layer"
        logits = self._lstm(f"{at}/lstm")(states)[0] @ self._of(f"{last}/MatMul")[0] + self._of(f"{last}/Add")[0]
        return logits.sigmoid().sum(1), states

    def contours(self, states: Tensor, style: Tensor) -> list[Tensor]:
        """Pitch in Hz and energy, two values to a frame, from each frame's token state."""
        shared, curves = self._lstm("/encoder/shared")(states)[0], []
        for name in ("F0", "N"):
            x = shared
            for block in range(3):
                x = self._block(f"/encoder/{name}.{block}", x, style[128:])
            curves.append(self._convolve(f"/encoder/{name}_proj", x))
        return curves

    def decode(self, sounds: Tensor, pitch: Tensor, energy: Tensor, style: Tensor) -> Tensor:
        curves = [self._convolve(f"{_DECODER}/F0_conv", pitch), self._convolve(f"{_DECODER}/N_conv", energy)]
        x = self._block(f"{_DECODER}/encode", torch.cat([sounds, *curves], 1), style[:128])
        reminder = self._convolve(f"{_DECODER}/asr_res/asr_res.0", sounds)
        for block in range(4):
            x = self._block(f"{_DECODER}/decode.{block}", torch.cat([x, reminder, *curves], 1), style[:128])
        return x

    def generate(self, x: Tensor, pitch: Tensor, style: Tensor) -> Tensor:
        """Samples at 24 kHz. The excitation has no gradient, so pitch needs a loss of its own."""
        excitation, style = torch.tensor(self._exciter(pitch.detach().numpy().T[None])[0][0]).T, style[:128]
        for stage in range(2):
            source = self._convolve(f"{_GENERATOR}/noise_convs.{stage}", excitation)
            x = self._convolve(f"{_GENERATOR}/ups.{stage}", functional.leaky_relu(x, 0.1))
            x = (torch.cat([x[1:2], x]) if stage else x) + self._snakes(f"noise_res.{stage}", source, style)
            x = sum(self._snakes(f"resblocks.{3 * stage + block}", x, style) for block in range(3)) / 3
        size, phase = self._convolve(f"{_GENERATOR}/conv_post", functional.leaky_relu(x)).T.chunk(2)
        return torch.istft(torch.polar(size.exp(), phase.sin()), 20, 5, window=torch.hann_window(20))

    def _block(self, at: str, x: Tensor, style: Tensor) -> Tensor:
        y = functional.leaky_relu(self._norm(f"{at}/norm1", x, style), 0.2)
        if f"{at}/pool/ConvTranspose" in self._nodes:
            x, y = x.repeat_interleave(2, 0), self._convolve(f"{at}/pool", y)
        y = functional.leaky_relu(self._norm(f"{at}/norm2", self._convolve(f"{at}/conv1", y), style), 0.2)
        x = self._convolve(f"{at}/conv1x1", x) if f"{at}/conv1x1/Conv" in self._nodes else x
        return (x + self._convolve(f"{at}/conv2", y)) * 0.5**0.5

    def _snakes(self, name: str, x: Tensor, style: Tensor) -> Tensor:
        for layer in range(3):
            y = x
            for half in (1, 2):
                alpha = self._weights[f"decoder.decoder.generator.{name}.alpha{half}.{layer}"].flatten()
                y = _Snake.apply(self._norm(f"{_GENERATOR}/{name}/adain{half}.{layer}", y, style), alpha)
                y = self._convolve(f"{_GENERATOR}/{name}/convs{half}.{layer}", y)
            x = x + y
        return x

    def _norm(self, at: str, x: Tensor, style: Tensor) -> Tensor:
        return functional.batch_norm(x.contiguous(), None, None, *self._modulation(at, style), training=True)

    def _modulation(self, at: str, style: Tensor) -> tuple[Tensor, Tensor]:
        scale, shift = functional.linear(style, *self._of(f"{at}/fc/Gemm")).chunk(2)
        return 1 + scale, shift

    def _convolve(self, at: str, x: Tensor) -> Tensor:
        return self._kernel(at)(x.contiguous()[None, None].permute(0, 3, 1, 2))[0, :, 0].T

    def _new_kernel(self, at: str) -> Callable[[Tensor], Tensor]:
        """As a channels-last 2-D convolution, which is the quickest on a CPU."""
        node = self._nodes.get(f"{at}/Conv") or self._nodes[f"{at}/ConvTranspose"]
        given = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
        weight, *bias = self._of(node.name)
        weight = weight[:, :, None].contiguous(memory_format=torch.channels_last)
        options = {"stride": (1, *given["strides"]), "padding": (0, given["pads"][0]), "groups": given["group"]}
        if node.op_type == "Conv":
            return lambda x: functional.conv2d(x, weight, *bias, dilation=(1, *given["dilations"]), **options)
        extra = (0, *given.get("output_padding", [0]))
        return lambda x: functional.conv_transpose2d(x, weight, *bias, output_padding=extra, **options)

    def _new_lstm(self, at: str) -> torch.nn.LSTM:
        inward, recurrent, bias = self._of(f"{at}/LSTM")[:3]
        lstm = torch.nn.LSTM(inward.shape[2], 256, bidirectional=True).requires_grad_(False)
        arrays = {"weight_ih": inward, "weight_hh": recurrent, "bias_ih": bias[:, :1024], "bias_hh": bias[:, 1024:]}
        for name, both in arrays.items():
            for suffix, array in zip(("", "_reverse"), both, strict=True):
                i, o, f, c = array.chunk(4)  # ONNX orders the gates differently
                getattr(lstm, f"{name}_l0{suffix}").copy_(torch.cat([i, f, c, o]))
        return lstm

    def _of(self, node: str) -> list[Tensor]:
        return [self._weights[name] for name in self._nodes[node].input if name in self._weights]


class _Snake(torch.autograd.Function):  # type: ignore[misc]
    """x + sin(ax)^2 / a, in fewer passes over memory than autograd would take."""

    @staticmethod
    def forward(context: Any, x: Tensor, alpha: Tensor) -> Tensor:
        context.angle = x * (2 * alpha)
        return context.angle.cos().sub_(1).mul_(-0.5 / alpha).add_(x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.angle.sin().add_(1).mul_(gradient), None


def _part_of(model: onnx.ModelProto, start: str, kind: int, ends: list[str]) -> Callable[[Any], Any]:
    """The stretch of the graph from one value to others, as a function."""
    needed, nodes = set(ends), list[Any]()
    for node in reversed(model.graph.node):
        if needed.intersection(node.output) - {start}:
            nodes.insert(0, node)
            needed.update(node.input)
    inputs = [onnx.helper.make_tensor_value_info(start, kind, None)]
    outputs = [onnx.helper.make_empty_tensor_value_info(name) for name in ends]
    graph = onnx.helper.make_graph(
        nodes, "part", inputs, outputs, [w for w in model.graph.initializer if w.name in needed]
    )
    part = onnx.helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(part.SerializeToString(), options)
    return lambda value: session.run(None, {start: value})
