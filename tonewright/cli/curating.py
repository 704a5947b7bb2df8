"""The `drop` command."""

from functools import partial
from typing import Annotated, Any

import typer

from tonewright import api
from tonewright.cli.options import Dataset, Json
from tonewright.cli.output import report, say
from tonewright.cli.views import counts

app = typer.Typer()


@app.command()
def drop(
    dataset: Dataset,
    reason: Annotated[str, typer.Option(help="Why. It is stored with each dropped row.")],
    ids: Annotated[str | None, typer.Option(help="A file of row ids: one a line, or a table with `id`.")] = None,
    where: Annotated[str | None, typer.Option(help="An SQL condition on the table `dialogues`.")] = None,
    json: Json = False,
) -> None:
    """Publish a version without some rows. They become rejects, and the next build fills their places."""

    def show(result: dict[str, Any]) -> None:
        say(f"Dropped {result['dropped']} rows." if result["dropped"] else "No row matched, so nothing changed.")
        say(f"{dataset} is at version {result['version']}: {counts(result['splits'])}.")

    report(partial(api.drop, dataset, ids=ids, where=where, reason=reason), show, json)
