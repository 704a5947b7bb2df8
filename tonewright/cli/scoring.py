"""`infer`, `evaluate` and `agreement`."""

from functools import partial
from typing import Annotated, Any

import typer

from tonewright import api
from tonewright.cli.options import Dataset, Json
from tonewright.cli.output import report
from tonewright.cli.scoring_views import show_agreement, show_evaluation, show_inference
from tonewright.errors import BadInput

app = typer.Typer()


@app.command()
def infer(
    dataset: Dataset,
    spec: Annotated[str, typer.Option(help="A spec whose `llms` has your model's server.")],
    llm: Annotated[str, typer.Option(help="The model's name under `llms`.")],
    out: Annotated[str, typer.Option(help="The .jsonl file of replies to write.")],
    split: Annotated[list[str] | None, typer.Option(help="A split to ask; by default all but train.")] = None,
    protocol: Annotated[str, typer.Option(help="grades, empathy, choices, coherence or control.")] = "empathy",
    system: Annotated[str | None, typer.Option(help="A system prompt for every request.")] = None,
    json: Json = False,
) -> None:
    """Put a split's items to your model, and save its replies for `evaluate`."""
    work = partial(api.infer, dataset, spec, llm, out, split=split, protocol=protocol, system=system)
    report(work, show_inference, json)


@app.command()
def evaluate(
    dataset: Dataset,
    replies: Annotated[str, typer.Argument(help="CSV or JSON Lines: id, and text, audio or what the protocol reads.")],
    protocol: Annotated[str, typer.Option(help="grades, empathy, choices, coherence or control.")],
    split: Annotated[list[str] | None, typer.Option(help="A split to score; by default each with a reply.")] = None,
    spec: Annotated[str | None, typer.Option(help="A spec with the judge, ASR and emotion model to use.")] = None,
    against: Annotated[str | None, typer.Option(help="Another system's replies, for a paired test.")] = None,
    source: Annotated[str | None, typer.Option(help="The dataset that this one was resplit from.")] = None,
    source_replies: Annotated[str | None, typer.Option(help="The same system's replies to --source.")] = None,
    threshold: Annotated[list[str] | None, typer.Option(help="NAME=NUMBER, for coherence.")] = None,
    skip_missing: Annotated[
        bool, typer.Option("--skip-missing", help="Leave out items with no reply, instead of scoring them lowest.")
    ] = False,
    out: Annotated[str | None, typer.Option(help="A .jsonl file for each item's scores and details.")] = None,
    json: Json = False,
) -> None:
    """Score a model's replies, with confidence intervals, overall and by generator."""

    def work() -> dict[str, Any]:
        return api.evaluate(
            dataset,
            replies,
            protocol,
            split=split,
            spec=spec,
            against=against,
            source=source,
            source_replies=source_replies,
            thresholds=dict(map(_threshold, threshold or [])),
            skip_missing=skip_missing,
            out=out,
        )

    report(work, show_evaluation, json)


@app.command()
def agreement(
    files: Annotated[list[str], typer.Argument(help="Each rater's CSV or JSON Lines file, or a dataset's folder.")],
    id: Annotated[str | None, typer.Option(help="The column of ids. Not needed for `rate`'s files.")] = None,
    score: Annotated[str | None, typer.Option(help="The column of ratings. Not needed for `rate`'s files.")] = None,
    json: Json = False,
) -> None:
    """Measure how far raters agree with each other, and with a dataset's labels."""
    report(partial(api.agreement, files, id, score), show_agreement, json)


def _threshold(setting: str) -> tuple[str, float]:
    name, _, value = setting.partition("=")
    try:
        return name.strip(), float(value)
    except ValueError:
        raise BadInput(f"Write a threshold as NAME=NUMBER, such as low_valence=0.4, not '{setting}'.") from None
