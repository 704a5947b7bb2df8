"""`export` and `push`."""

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
    format: Annotated[
        str, typer.Option(help="osum, slam_omni, swift, llamafactory, preference, grader, lhotse or audiofolder.")
    ],
    out: Annotated[str, typer.Option(help="A new or empty folder.")],
    split: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Export only this split. Repeatable.")] = None,
    where: Annotated[
        str | None, typer.Option(metavar="SQL", help="Export only the rows that meet this condition on `dialogues`.")
    ] = None,
    speech_tokenizer: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A CosyVoice tokeniser in ONNX, to add the replies' speech tokens."),
    ] = None,
    json: Json = False,
) -> None:
    """Write a dataset in a trainer's format."""
    work = partial(
        api.export, dataset, format, out, split=split, where=where, speech_tokenizer=speech_tokenizer, progress=True
    )
    report(work, _show_export, json)


@app.command()
def push(
    dataset: Dataset,
    repo: Annotated[str, typer.Argument(help="A dataset repository on the Hub, as OWNER/NAME. It is made if missing.")],
    public: Annotated[bool, typer.Option("--public", help="Let anyone read it. It is private by default.")] = False,
    json: Json = False,
) -> None:
    """Upload a dataset's current version to the Hugging Face Hub."""
    report(partial(api.push, dataset, repo, public=public), _show_push, json)


def _show_export(summary: dict[str, Any]) -> None:
    table(("File", "Records"), summary["records"].items())
    for kind, heading in (("left_out", "Left out"), ("altered", "Altered")):
        if summary[kind]:
            say()
            rows = ((reason, found["dialogues"], found["why"]) for reason, found in summary[kind].items())
            table((heading, "Dialogues", "Why"), rows)
    if tokens := summary["speech_tokens"]:
        say(f"\nSpeech tokens: {tokens['extracted']} clips extracted, {tokens['reused']} found in the cache.")
    _show_warnings(summary)
    splits = ", ".join(f"{count} {split}" for split, count in summary["splits"].items())
    say(f"\nWrote {splits} dialogues to {summary['out']}.")


def _show_push(summary: dict[str, Any]) -> None:
    _show_warnings(summary)
    visibility = "private" if summary["private"] else "public"
    say(f"Version {summary['version']} is at {summary['url']}, which is {visibility}.")
    say(f"It has {len(summary['files'])} files. {len(summary['removed'])} files of an earlier push were removed.")


def _show_warnings(summary: dict[str, Any]) -> None:
    for warning in summary["warnings"]:
        say(f"Warning: {warning}")
