"""Arguments that several commands share."""

from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
Spec = Annotated[str, typer.Argument(help="A spec's YAML file, or demo for the built-in example.")]
Dataset = Annotated[str, typer.Argument(help="A dataset's folder.")]
Remake = Annotated[
    list[str] | None,
    typer.Option(metavar="SPLIT", help="Make this split match the spec, replacing its rows that do not. Repeatable."),
]
