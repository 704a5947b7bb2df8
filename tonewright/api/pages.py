"""The report and the rating page."""

import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from tonewright.errors import BadInput

log = logging.getLogger(__name__)
RATED_BY_DEFAULT, _MOST_RATED = 24, 500


def report(dataset: str | Path) -> dict[str, Any]:
    """Write the dataset's report.html again, from its published files."""
    from tonewright.web.report.page import write_report

    path = write_report(Path(dataset))
    return {"report": str(path), "bytes": path.stat().st_size}


def rate(
    dataset: str | Path,
    *,
    size: int | None = None,
    port: int = 0,
    new: bool = False,
    on_ready: Callable[[str], None] | None = None,
) -> dict[str, Any]:
    """Serve the dataset's study for blind rating until interrupted. The address goes to `on_ready`, or to stderr.

    The first call draws `size` dialogues, 24 by default. Later calls serve the same ones, unless `new` is set.
    """
    from tonewright.web.rating.server import RatingServer

    if size is not None and not 1 <= size <= _MOST_RATED:
        raise BadInput(f"--size must be between 1 and {_MOST_RATED} dialogues.")
    if not 0 <= port <= 65535:
        raise BadInput("--port must be between 1 and 65535, or 0 for any free one.")
    with RatingServer(Path(dataset), size, RATED_BY_DEFAULT, port, new) as server, suppress(KeyboardInterrupt):
        if server.sample.version != server.latest_version:
            log.warning(
                "Carrying on the study that was drawn from version %d. --new starts another.", server.sample.version
            )
        if on_ready:
            on_ready(server.url)
        else:
            print(server.url, file=sys.stderr, flush=True)
        server.serve_forever()
    return server.summary()
