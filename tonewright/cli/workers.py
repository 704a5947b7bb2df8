"""`worker`."""

import signal
import sys
from functools import partial
from typing import Annotated

import typer

from tonewright import api
from tonewright.cli.options import Json
from tonewright.cli.output import report

app = typer.Typer()


@app.command()
def worker(
    kind: Annotated[str, typer.Argument(help="cosyvoice.")],
    model_dir: Annotated[str | None, typer.Option(help="The folder of a downloaded CosyVoice 2 or 3.")] = None,
    python: Annotated[str | None, typer.Option(help="CosyVoice's own Python.", show_default="python")] = None,
    checkout: Annotated[str | None, typer.Option(help="The CosyVoice clone.", show_default="this folder")] = None,
    host: Annotated[str | None, typer.Option(help="0.0.0.0 serves other machines.", show_default="127.0.0.1")] = None,
    port: Annotated[int | None, typer.Option(help="One for each worker.", show_default="8100")] = None,
    api_key_env: Annotated[str | None, typer.Option(help="The variable with the key that clients must send.")] = None,
    fp16: Annotated[bool, typer.Option("--fp16", help="Run in half precision.")] = False,
    vllm: Annotated[bool, typer.Option("--vllm", help="Batch the language model on vLLM.")] = False,
    tensorrt: Annotated[bool, typer.Option("--tensorrt", help="Run the flow decoder on TensorRT.")] = False,
    concurrency: Annotated[int | None, typer.Option(help="Lines at once.", show_default="1; 16 with --vllm")] = None,
    json: Json = False,
) -> None:
    """Serve a model from its own environment. With no options, print the worker as one file to copy there."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the worker is stopped too
    serve = partial(api.worker, kind, model_dir, python=python, checkout=checkout, host=host, port=port)
    serve = partial(serve, api_key_env=api_key_env, fp16=fp16, vllm=vllm, tensorrt=tensorrt, concurrency=concurrency)
    report(serve, _show, json)


def _show(result: dict[str, str]) -> None:
    sys.stdout.buffer.write(result.get("source", "").encode())  # Python reads source as UTF-8 in any locale
