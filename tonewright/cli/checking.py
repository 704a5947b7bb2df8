"""`check`, `calibrate` and `doctor`."""

from functools import partial
from typing import Annotated, Any

import typer

from tonewright import api
from tonewright.cli.options import Json
from tonewright.cli.output import report, say, table

app = typer.Typer()


@app.command()
def check(
    manifest: Annotated[
        str, typer.Argument(help="CSV or JSON Lines: audio, and any of text, language, emotion, transcript.")
    ],
    spec: Annotated[str | None, typer.Option(help="A spec whose `qc` section to use.")] = None,
    json: Json = False,
) -> None:
    """Run the quality gate on anyone's audio. Exits 1 if a clip fails."""
    results = report(partial(api.check, manifest, spec), _show_check, json)
    raise typer.Exit(0 if all(clip["passed"] for clip in results) else 1)


def _show_check(results: list[dict[str, Any]]) -> None:
    rows = []
    for clip in results:
        rate = None if clip["error_rate"] is None else f"{clip['error_rate']:.1%}"
        why = "; ".join(f"{reason}: {detail}" for reason, detail in zip(clip["reasons"], clip["details"], strict=True))
        rows.append((clip["audio"], "passed" if clip["passed"] else "FAILED", rate, clip["heard_emotion"], why))
    table(("Audio", "Verdict", "Errors", "Heard", "Why"), rows)
    say(f"\n{sum(clip['passed'] for clip in results)} of {len(results)} clips passed.")
