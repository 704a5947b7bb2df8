"""How a spec is given to the Python functions."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

SpecSource = str | Path | Mapping[str, Any]  # a YAML file, or what one would hold
