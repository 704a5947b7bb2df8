"""`report` and `rate`."""

from functools import partial

import typer

from tonewright import api
from tonewright.cli.options import Dataset, Json
from tonewright.cli.output import report, say

app = typer.Typer()


@app.command("report")
def write_report(dataset: Dataset, json: Json = False) -> None:
    """Write report.html: the funnel, the checks, the audit and a sample to listen to."""
    report(partial(api.report, dataset), lambda made: say(f"Wrote {made['report']}"), json)
