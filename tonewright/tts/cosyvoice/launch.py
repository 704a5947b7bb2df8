"""Run a worker's file under another environment's Python."""

import shutil
import subprocess
from pathlib import Path

from tonewright.errors import BadInput, StoppedShort

WORKERS = {"cosyvoice": Path(__file__).with_name("cosyvoice_worker.py")}
_STANDARD_ERROR = 2


def launch(script: Path, python: str, arguments: list[str]) -> None:
    """Run the worker until it is interrupted, sending its output to standard error."""
    if (program := shutil.which(Path(python).expanduser())) is None:
        raise BadInput(f"Cannot find the program '{python}'. Give --python the Python of the model's environment.")
    try:
        process = subprocess.Popen([program, str(script), *arguments], stdout=_STANDARD_ERROR)
    except OSError as error:
        raise BadInput(f"Cannot run {program}: {error.strerror}. Correct --python.") from None
    try:
        status = process.wait()
    except KeyboardInterrupt:
        return
    finally:
        process.terminate()  # or it would keep the GPU
        process.wait()
    if status == 2:
        raise BadInput("The worker could not start; its reason is above.")
    if status:
        raise StoppedShort(f"The worker ended with status {status}. If it gave no reason, check the host's memory.")
