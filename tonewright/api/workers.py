"""Model servers that run in an environment of their own."""

from pathlib import Path

from tonewright.errors import BadInput


def worker(
    kind: str,
    model_dir: str | Path | None = None,
    *,
    python: str | Path | None = None,
    checkout: str | Path | None = None,
    host: str | None = None,
    port: int | None = None,
    api_key_env: str | None = None,
    fp16: bool = False,
    vllm: bool = False,
    tensorrt: bool = False,
    concurrency: int | None = None,
) -> dict[str, str]:
    """Serve the model in `model_dir` until interrupted. Without one, give the worker's one file as `source`."""
    from tonewright.tts.cosyvoice.launch import WORKERS, launch

    if kind not in WORKERS:
        raise BadInput(f"There is no worker for '{kind}'; choose from {', '.join(WORKERS)}.")
    options = {"model-dir": model_dir, "checkout": checkout, "host": host, "port": port, "api-key-env": api_key_env}
    options["concurrency"] = concurrency
    arguments = [f"--{name}={value}" for name, value in options.items() if value is not None]
    arguments += ["--fp16"] * fp16 + ["--vllm"] * vllm + ["--tensorrt"] * tensorrt
    if model_dir is None:
        if arguments or python:
            raise BadInput("Give --model-dir to start the worker, or no option at all to print it.")
        return {"source": WORKERS[kind].read_text(encoding="utf-8")}
    launch(WORKERS[kind], str(python or "python"), arguments)
    return {"served": str(model_dir)}
