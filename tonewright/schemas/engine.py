"""Where a build's batches run."""

from typing import Literal

from tonewright.schemas.base import Strict


class Engine(Strict):
    kind: Literal["local"] = "local"
