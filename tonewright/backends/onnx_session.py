"""Open a network on ONNX Runtime, on the CPU or on a GPU."""

from pathlib import Path
from typing import Any

from tonewright.backends.activity import announce
from tonewright.errors import BackendDown, BadInput

_CUDA = "CUDAExecutionProvider"


def require_cuda() -> None:
    """Raise BadInput unless the installed ONNX Runtime was built for CUDA."""
    import onnxruntime

    if _CUDA not in onnxruntime.get_available_providers():
        raise BadInput(
            "`device` names a GPU, but this ONNX Runtime has no CUDA support. Use `device: cpu`, or run: "
            "pip uninstall onnxruntime && pip install 'onnxruntime-gpu[cuda,cudnn]'"
        )


def open_session(path: Path, threads: int, gpu: int | None = None) -> Any:
    """Load an ONNX file for inference on `threads` cores, or on the GPU with the number `gpu`."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Idle threads would otherwise keep spinning into the next model's turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    providers: list[Any] = ["CPUExecutionProvider"]
    if gpu is not None:
        require_cuda()
        onnxruntime.preload_dlls()  # finds the CUDA libraries that pip installed
        # By default it would time every convolution algorithm again for each new length of input.
        providers.insert(0, (_CUDA, {"device_id": gpu, "cudnn_conv_algo_search": "HEURISTIC"}))
    try:
        with announce(f"Loading {path.name}"):
            session = onnxruntime.InferenceSession(str(path), options, providers=providers)
    except Exception as error:  # its errors share no narrower base
        raise BackendDown(f"Cannot load {path}: {error} Check that it is a whole ONNX model.") from error
    # The library moves to the CPU, with only a warning, if the GPU fails as it loads or later.
    session.disable_fallback()
    if gpu is not None and _CUDA not in session.get_providers():
        raise BadInput(
            f"ONNX Runtime cannot run {path.name} on cuda:{gpu}; its reason is above. "
            "Check the GPU, its driver and cuDNN, or use `device: cpu`."
        )
    return session
