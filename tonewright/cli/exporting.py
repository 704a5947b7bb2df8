"""`export`."""

from functools import partial
from typing import Annotated, Any

import typer

from tonewright import api
from tonewright.cli.options import Dataset, Json
from tonewright.cli.output import report, say, table

app = typer.Typer()


@app.command()
def export(
    dataset: Dataset,
    format: Annotated[str, typer.Option(help="osum, swift, llamafactory, preference, lhotse or audiofolder.")],
    out: Annotated[str, typer.Option(help="A new or empty folder.")],
    json: Json = False,
) -> None:
    """Write a dataset in a trainer's format."""
    report(partial(api.export, dataset, format, out), _show_export, json)


def _show_export(summary: dict[str, Any]) -> None:
    table(("File", "Records"), summary["records"].items())
    for kind, heading in (("left_out", "Left out"), ("altered", "Altered")):
        if summary[kind]:
            say()
            rows = ((reason, found["dialogues"], found["why"]) for reason, found in summary[kind].items())
            table((heading, "Dialogues", "Why"), rows)
    splits = ", ".join(f"{count} {split}" for split, count in summary["splits"].items())
    say(f"\nWrote {splits} dialogues to {summary['out']}.")
