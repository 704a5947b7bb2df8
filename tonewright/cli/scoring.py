"""`evaluate` and `agreement`."""

import typer

app = typer.Typer()
