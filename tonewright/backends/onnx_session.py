"""Open a network on ONNX Runtime's CPU provider."""

from pathlib import Path
from typing import Any

from tonewright.backends.activity import announce
from tonewright.errors import BackendDown


def open_session(path: Path, threads: int) -> Any:
    """Load an ONNX file for inference on `threads` cores."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Idle threads would otherwise keep spinning into the next model's turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        with announce(f"Loading {path.name}"):
            return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its errors share no narrower base
        raise BackendDown(f"Cannot load {path}: {error} Check that it is a whole ONNX model.") from error
