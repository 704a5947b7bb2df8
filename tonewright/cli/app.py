"""The commands and their arguments."""

import gc
import io
import logging
import sys
from functools import partial
from typing import Annotated, Any

import typer

from tonewright import __version__, api
from tonewright.cli import audit_views, checking, curating, exporting, pages, scoring, views, workers
from tonewright.cli.options import Dataset, Json, Remake, Spec
from tonewright.cli.output import report, say
from tonewright.flows.interrupts import enable_forced_exit

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for commands in (curating, checking, workers, exporting, scoring, pages):
    app.add_typer(commands.app)


@app.callback(invoke_without_command=True)
def _root(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """Build spoken empathetic-dialogue datasets whose labels were checked on the audio."""
    if version:
        say(__version__)
        raise typer.Exit


@app.command()
def init(
    directory: Annotated[str, typer.Argument(help="Where to write spec.yaml.")] = ".",
    preset: Annotated[
        str, typer.Option(help="embedded, production, or a paper: osum-echat, emos, echomind, emo-reasoning or lucy.")
    ] = "embedded",
    json: Json = False,
) -> None:
    """Write a commented spec to start from."""
    report(partial(api.init, directory, preset), lambda made: say(f"Wrote {made['spec']}"), json)


@app.command()
def plan(
    spec: Spec,
    out: Annotated[str | None, typer.Option(help="A dataset: show what a build there would keep and make.")] = None,
    remake: Remake = None,
    json: Json = False,
) -> None:
    """Show what a build would make, with which models and at what cost. No model is called."""
    report(partial(api.plan, spec, out, remake=remake or ()), views.show_plan, json)


@app.command()
def build(
    spec: Spec,
    out: Annotated[str, typer.Option(help="The dataset's folder.")],
    until: Annotated[str | None, typer.Option(help="'write' stops before speech and shows the scripts.")] = None,
    remake: Remake = None,
    json: Json = False,
) -> None:
    """Build the dataset, or add what it still lacks, and publish it as a new version."""
    report(
        partial(api.build, spec, out, until=until, remake=remake or (), progress=True),
        partial(views.show_build, out=out),
        json,
    )


@app.command()
def resplit(
    dataset: Dataset,
    split: Annotated[str, typer.Option(help="The split to make again.")],
    out: Annotated[str, typer.Option(help="The new dataset's folder.")],
    llm: Annotated[str | None, typer.Option(help="The LLM to write it with, by its name in a spec.")] = None,
    tts: Annotated[
        str | None, typer.Option(help="The TTS to speak it with: a name in a spec, kokoro or piper.")
    ] = None,
    spec: Annotated[str | None, typer.Option(help="A spec that defines more generators.")] = None,
    drop_label: Annotated[
        list[str] | None, typer.Option(help="Drop a label that the TTS cannot render: emotion.")
    ] = None,
    json: Json = False,
) -> None:
    """Make one split again with other generators, into a new dataset."""
    work = partial(
        api.resplit, dataset, split, out, llm=llm, tts=tts, spec=spec, drop_label=drop_label or (), progress=True
    )
    report(work, partial(views.show_build, out=out), json)


@app.command()
def schedule(
    spec: Spec,
    out: Annotated[str, typer.Option(help="The dataset's folder.")],
    cron: Annotated[str | None, typer.Option(help="A cron expression, in UTC.")] = None,
    every: Annotated[float | None, typer.Option(help="Seconds between runs.")] = None,
    grow: Annotated[list[str] | None, typer.Option(metavar="SPLIT=ROWS", help="Rows to add in each run.")] = None,
    json: Json = False,
) -> None:
    """Build on a schedule, until interrupted."""

    def work() -> dict[str, str]:
        growth = {}
        for item in grow or []:
            split, _, rows = item.partition("=")
            if not rows.isdecimal() or split in growth:
                raise api.BadInput(f"--grow takes SPLIT=ROWS, once a split, such as train=100; not '{item}'.")
            growth[split] = int(rows)
        return api.schedule(spec, out, cron=cron, every=every, grow=growth)

    report(work, lambda served: say(f"Stopped {served['deployment']}."), json)


@app.command()
def versions(
    dataset: Dataset,
    action: Annotated[str, typer.Argument(help="list, diff, restore or prune.")] = "list",
    numbers: Annotated[
        list[int] | None, typer.Argument(help="The two versions to compare, or the one to restore.")
    ] = None,
    keep: Annotated[int | None, typer.Option(help="How many versions to keep, counting the current one.")] = None,
    json: Json = False,
) -> None:
    """List, compare, restore or prune a dataset's versions."""
    shows: dict[str, Any] = {
        "diff": audit_views.show_version_diff,
        "restore": audit_views.show_restored,
        "prune": audit_views.show_pruned,
    }
    work = partial(api.versions, dataset, action, *numbers or [], keep=keep)
    report(work, shows.get(action, audit_views.show_versions), json)


@app.command()
def audit(
    dataset: Dataset,
    against: Annotated[str | None, typer.Option(help="Another dataset to compare with.")] = None,
    json: Json = False,
) -> None:
    """Find what the splits share, and probe for shortcuts. Exits 1 if something held out is shared."""
    raise typer.Exit(0 if report(partial(api.audit, dataset, against), audit_views.show_audit, json)["ok"] else 1)


@app.command()
def trace(dataset: Dataset, id: Annotated[str, typer.Argument(help="A row's id.")], json: Json = False) -> None:
    """Show every step that made one row, with its prompts and measurements."""
    report(partial(api.trace, dataset, id), audit_views.show_trace, json)


@app.command()
def verify(dataset: Dataset, json: Json = False) -> None:
    """Check every shard, clip and prompt against its hash. Exits 1 on any damage."""
    raise typer.Exit(0 if report(partial(api.verify, dataset), audit_views.show_verify, json)["ok"] else 1)


@app.command()
def sql(dataset: Dataset, query: Annotated[str, typer.Argument(help="One SELECT.")], json: Json = False) -> None:
    """Run SQL on the tables dialogues, turns, steps, rejects, audio and ratings."""
    report(partial(api.sql, dataset, query), views.show_rows, json)


@app.command()
def prompts(
    action: Annotated[str, typer.Argument(help="list, show or diff.")] = "list",
    names: Annotated[list[str] | None, typer.Argument(help="NAME or NAME@VERSION: one to show, two to diff.")] = None,
    folder: Annotated[str | None, typer.Option(help="A folder of your own prompts.")] = None,
    json: Json = False,
) -> None:
    """List the versioned prompts, show one, or compare two."""
    shows: dict[str, Any] = {
        "show": lambda prompt: say(prompt["text"].removesuffix("\n")),
        "diff": lambda found: say(found["diff"] or "No difference."),
    }
    report(partial(api.prompts, action, *names or [], folder=folder), shows.get(action, views.show_rows), json)


def main() -> None:
    enable_forced_exit()
    gc.set_threshold(10_000)  # the default of 700 objects has the collector run many times for each dialogue
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal that lacks a character
    log = logging.getLogger("tonewright")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    # `--json` may stand anywhere on the line, but it belongs to the command.
    arguments = sorted(sys.argv[1:], key=lambda word: word == "--json") if "--" not in sys.argv else None
    app(arguments, prog_name="tonewright")
