"""Arguments that several commands share."""

from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
Spec = Annotated[str, typer.Argument(help="A YAML file, or the word demo.")]
Dataset = Annotated[str, typer.Argument(help="A dataset's folder.")]
Folder = Annotated[str | None, typer.Option(help="A folder of your own prompts.")]
