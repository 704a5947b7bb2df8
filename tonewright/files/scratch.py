"""A temporary folder that goes even when this process is killed."""

import subprocess
import sys
import tempfile
from pathlib import Path

# The pipe closes however the parent ends.
_SWEEPER = "import os, shutil, sys; os.read(0, 1); shutil.rmtree(sys.argv[1], ignore_errors=True)"


class ScratchFolder:
    def __init__(self, prefix: str) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=prefix))
        self._sweeper = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _SWEEPER, self.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # out of reach of a signal to the whole group
        )

    def close(self) -> None:
        self._sweeper.communicate(b".")
