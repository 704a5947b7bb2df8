"""Give Kokoro's network two more inputs, which move the pitch curve that it predicts before it makes any sound.

The decoder then speaks at the new pitch itself, so the clip has none of the artefacts of a pitch shifter.
"""

import shutil
from pathlib import Path

CONVERSION = "pitch-inputs-1"
FILES = ("onnx/model.onnx", "tokenizer.json")

_PITCH_NODE = "/encoder/F0_proj/Conv"
# The curve is in Hz, and near zero where there is no voice. A shift of 0 and a range of 1 leave it exactly as it is.
# The range acts on a limited distance from the mean, as the curve sweeps far down wherever voicing starts or stops.
_EDIT = """
edit (float[1, 1, frames] pitch_before, float[1] pitch_shift, float[1] pitch_range) => (float[1, 1, frames] pitch_after)
<
    float pitch_floor = {60.0}, float pitch_one = {1.0}, float pitch_semitone = {0.05776227},
    float pitch_lowest = {-0.35}, float pitch_highest = {0.5}
>
{
    pitch_is_voiced = Greater(pitch_before, pitch_floor)
    pitch_voiced = Cast<to = 1>(pitch_is_voiced)
    pitch_floored = Max(pitch_before, pitch_floor)
    pitch_log = Log(pitch_floored)
    pitch_voiced_log = Mul(pitch_log, pitch_voiced)
    pitch_sum = ReduceSum(pitch_voiced_log)
    pitch_count = ReduceSum(pitch_voiced)
    pitch_divisor = Max(pitch_count, pitch_one)
    pitch_level = Div(pitch_sum, pitch_divisor)
    pitch_movement = Sub(pitch_log, pitch_level)
    pitch_limited = Clip(pitch_movement, pitch_lowest, pitch_highest)
    pitch_widening = Sub(pitch_range, pitch_one)
    pitch_widened = Mul(pitch_limited, pitch_widening)
    pitch_raised = Mul(pitch_shift, pitch_semitone)
    pitch_change = Add(pitch_widened, pitch_raised)
    pitch_voiced_change = Mul(pitch_change, pitch_voiced)
    pitch_factor = Exp(pitch_voiced_change)
    pitch_after = Mul(pitch_before, pitch_factor)
}
"""


def convert(weights: Path, target: Path) -> None:
    """Write the network with the inputs `pitch_shift`, in semitones, and `pitch_range`, a factor."""
    import onnx
    import onnx.parser

    model, edit = onnx.load(weights / "onnx/model.onnx"), onnx.parser.parse_graph(_EDIT)
    names = [node.name for node in model.graph.node]
    if _PITCH_NODE not in names:
        raise ValueError(f"onnx/model.onnx has no node {_PITCH_NODE}, so it is not Kokoro v1.0")
    at = names.index(_PITCH_NODE)
    predicted = model.graph.node[at].output
    edit.node[-1].output[0], predicted[0] = predicted[0], edit.input[0].name
    for node in reversed(edit.node):
        model.graph.node.insert(at + 1, node)
    model.graph.input.extend(edit.input[1:])
    model.graph.initializer.extend(edit.initializer)
    onnx.save(model, target / "model.onnx")
    shutil.copyfile(weights / "tokenizer.json", target / "tokenizer.json")
