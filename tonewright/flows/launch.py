"""Start a build: as a Prefect flow run if the user has a Prefect server, and otherwise directly.

Without a server nobody could see the run, and Prefect takes several seconds to start.
"""

import os
import sys
from pathlib import Path
from typing import Any

from tonewright.flows.interrupts import raising_on_sigterm
from tonewright.flows.run import run_build
from tonewright.flows.tracking import Tracker
from tonewright.pipeline.build import BuildRequest


def launch(command: str, request: BuildRequest, options: dict[str, Any], progress: bool) -> dict[str, Any]:
    """Run a request, and give its summary. `command` and `options` are shown in Prefect."""
    if has_prefect_server():
        from tonewright.flows.prefect_flow import run_as_flow

        return run_as_flow(command, request, options, progress)
    with raising_on_sigterm():
        return run_build(request, Tracker(), options.get("until"), progress)


def has_prefect_server() -> bool:
    """Whether Prefect's settings name a server. Prefect is asked only if any of its sources of settings exists."""
    home = Path(os.environ.get("PREFECT_HOME") or "~/.prefect").expanduser()
    marks = {Path(".env"): b"prefect", Path("pyproject.toml"): b"tool.prefect"}  # files that other programs use too
    if not (
        "prefect" in sys.modules
        or {"PREFECT_API_URL", "PREFECT_PROFILE", "PREFECT_PROFILES_PATH"} & set(map(str.upper, os.environ))
        or any(path.is_file() for path in (home / "profiles.toml", Path("prefect.toml")))
        or any(
            path.is_file() and os.access(path, os.R_OK) and marks[path] in path.read_bytes().lower() for path in marks
        )
    ):
        return False
    from prefect.settings import get_current_settings

    return bool(get_current_settings().api.url)
