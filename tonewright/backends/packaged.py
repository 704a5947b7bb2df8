"""The base of back ends whose weights their makers ship inside a Python package."""

import hashlib
from importlib import metadata
from pathlib import Path
from typing import ClassVar

from tonewright.backends.base import Backend
from tonewright.errors import BadInput
from tonewright.schemas.settings import BackendSettings


class PackagedBackend(Backend):
    """A local model that reads one file of an installed package. The package's code is never imported."""

    Settings = BackendSettings
    runs_locally = True
    package: ClassVar[str]
    file: ClassVar[str]
    sha256: ClassVar[str]
    install: ClassVar[str]  # the command that brings this very file

    def check_ready(self) -> None:
        self.weights_path()

    def weights_path(self) -> Path:
        try:
            path = Path(str(metadata.distribution(self.package).locate_file(self.file)))
            found = hashlib.sha256(path.read_bytes()).hexdigest()
        except (metadata.PackageNotFoundError, OSError):
            raise BadInput(f"'{self.name}' needs the weights in {self.package}. Run `{self.install}`.") from None
        if found != self.sha256:
            raise BadInput(f"{path} is not the model that '{self.name}' expects. Run `{self.install}`.")
        return path
