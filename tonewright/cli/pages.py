"""`report` and `rate`."""

import signal
import sys
from functools import partial
from typing import Annotated, Any

import typer

from tonewright import api
from tonewright.api.pages import RATED_BY_DEFAULT
from tonewright.cli.options import Dataset, Json
from tonewright.cli.output import report, say

app = typer.Typer()


@app.command("report")
def write_report(dataset: Dataset, json: Json = False) -> None:
    """Write report.html, with the yield, the check results, the audit and a sample to listen to."""
    report(partial(api.report, dataset), lambda made: say(f"Wrote {made['report']}"), json)


@app.command()
def rate(
    dataset: Dataset,
    size: Annotated[
        int | None, typer.Option(help=f"Dialogues in the sample: {RATED_BY_DEFAULT} in a new study.")
    ] = None,
    new: Annotated[bool, typer.Option("--new", help="Start another study, on the dataset as it is now.")] = False,
    port: Annotated[int, typer.Option(help="The port on 127.0.0.1; 0 takes any free one.")] = 0,
    json: Json = False,
) -> None:
    """Serve a blind listening test on this machine, until Ctrl-C."""

    def announce(url: str) -> None:
        print(f"Open {url} to rate. Ctrl-C stops.", file=sys.stderr if json else sys.stdout, flush=True)

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stops as Ctrl-C does
    report(partial(api.rate, dataset, size=size, port=port, new=new, on_ready=announce), _show_progress, json)


def _show_progress(summary: dict[str, Any]) -> None:
    say()
    for rater, answered in summary["answered"].items():
        say(f"{rater}: {answered} of {summary['items']} answered")
    say(f"Ratings are kept in {summary['ratings']}")
    if summary["bad"]:
        say(f"Rows marked as bad: {len(summary['bad'])}. `tonewright drop` takes --ids {summary['ratings']}/bad.txt")
