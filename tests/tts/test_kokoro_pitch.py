"""The pitch inputs that are added to Kokoro's network, tried on a network that only passes a pitch curve on."""

import numpy as np
import onnx
import onnx.parser
import pytest

from tonewright.backends.hub.downloads import ModelSource
from tonewright.backends.onnx_session import open_session
from tonewright.errors import BadInput
from tonewright.tts.kokoro import pitch_inputs

NETWORK = """
<ir_version: 9, opset_import: ["" : 20]>
network (float[1, 1, frames] curve) => (float[1, 1, frames] heard) {
    predicted = Identity(curve)
    heard = Identity(predicted)
}
"""


def converted(folder, node):
    model = onnx.parser.parse_model(NETWORK)
    model.graph.node[0].name = node
    (folder / "onnx").mkdir(parents=True)
    onnx.save(model, folder / "onnx/model.onnx")
    (folder / "tokenizer.json").write_text("{}")
    return ModelSource(str(folder), "local").converted(
        pitch_inputs.CONVERSION, pitch_inputs.convert, pitch_inputs.FILES
    )


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("TONEWRIGHT_CACHE", str(tmp_path / "cache"))


@pytest.mark.parametrize(
    ("curve", "shift", "spread", "wanted"),
    [
        ([0, 160, 250, -1], 0, 1, [0, 160, 250, -1]),
        ([2, 160, 250, -1], 12, 1, [2, 320, 500, -1]),
        ([2, 160, 250, -1], 0, 0, [2, 200, 200, -1]),
        ([2, 160, 250, -1], 0, 2, [2, 128, 312.5, -1]),
        ([0, 3], 5, 1.5, [0, 3]),
    ],
)
def test_only_voiced_frames_are_moved(tmp_path, curve, shift, spread, wanted):
    session = open_session(converted(tmp_path / "kokoro", "/encoder/F0_proj/Conv") / "model.onnx", 1)
    inputs = {"curve": [[curve]], "pitch_shift": [shift], "pitch_range": [spread]}
    (heard,) = session.run(None, {name: np.array(value, np.float32) for name, value in inputs.items()})
    assert heard.ravel().tolist() == pytest.approx(wanted, rel=1e-5)


def test_another_network_is_refused_with_the_cause(tmp_path):
    with pytest.raises(BadInput, match=r"it is not Kokoro v1\.0"):
        converted(tmp_path / "other", "something_else")
