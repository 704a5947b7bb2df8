"""`check`, `calibrate` and `doctor`."""

from functools import partial
from typing import Annotated

import typer

from tonewright import api
from tonewright.cli.checking_views import show_calibration, show_check, show_doctor
from tonewright.cli.options import Json, Spec
from tonewright.cli.output import report

app = typer.Typer()

Manifest = Annotated[
    str, typer.Argument(help="CSV or JSON Lines: audio, and any of text, language, emotion, transcript.")
]
QCSpec = Annotated[str | None, typer.Option(help="A spec whose `qc` section to use.")]


@app.command()
def doctor(spec: Spec, json: Json = False) -> None:
    """Send one tiny request to every model of a spec, and say what to fix. Exits 1 if one fails."""
    raise typer.Exit(0 if report(partial(api.doctor, spec), show_doctor, json)["ok"] else 1)


@app.command()
def check(manifest: Manifest, spec: QCSpec = None, json: Json = False) -> None:
    """Run the quality checks on your own audio files. Exits 1 if a clip fails."""
    results = report(partial(api.check, manifest, spec), show_check, json)
    raise typer.Exit(0 if all(clip["passed"] for clip in results) else 1)


@app.command()
def calibrate(manifest: Manifest, spec: QCSpec = None, json: Json = False) -> None:
    """Measure the speech recogniser and emotion classifiers on labelled clips, and suggest limits."""
    report(partial(api.calibrate, manifest, spec), show_calibration, json)
