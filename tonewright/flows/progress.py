"""Progress on standard error: bars on a terminal, an occasional line anywhere else."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from tonewright.backends.activity import IN_PROGRESS
from tonewright.pipeline.stats import BuildStats

_SECONDS_BETWEEN_LINES = 20


@contextmanager
def progress_display(stats: BuildStats, made: Counter[str], shown: bool) -> Iterator[Callable[[], None]]:
    """Show a build's progress, and yield the function that redraws it."""
    console = Console(stderr=True, quiet=not shown)
    columns = (
        TextColumn("{task.description}"),
        BarColumn(24),
        MofNCompleteColumn(),
        TextColumn("{task.fields[note]}", markup=False),
    )
    bars = Progress(*columns, console=console, disable=not console.is_terminal, transient=True, redirect_stdout=False)
    total = sum(stats.sizes.values())
    tasks = {split: bars.add_task(split, total=size, note="") for split, size in stats.sizes.items()}
    overall = bars.add_task("all", total=total, note="")
    started = last_line = time.monotonic()

    def redraw() -> None:
        nonlocal last_line
        now, accepted = time.monotonic(), stats.accepted()
        activity = _activity()
        note = activity or _status(stats, made, now - started)
        for split, task in tasks.items():
            bars.update(task, completed=stats.accepted(split), total=stats.sizes[split])
        bars.update(overall, completed=accepted, note=note)
        if bars.disable and now - last_line >= _SECONDS_BETWEEN_LINES:
            last_line = now
            line = note if activity and not accepted else f"{accepted}/{total} dialogues; {note}"
            console.print(line, highlight=False, markup=False, soft_wrap=True)

    bars.start()
    try:
        yield redraw
    finally:
        if not bars.disable:  # stopping a disabled display prints a blank line
            bars.stop()


def _activity() -> str:
    """The newest download, conversion or load in progress, or nothing."""
    return "".join(f"{a.text}: {a.megabytes:,} MB" if a.megabytes else a.text for a in IN_PROGRESS[-1:])


def _status(stats: BuildStats, made: Counter[str], elapsed: float) -> str:
    accepted, rejected = stats.accepted(), stats.rejected().total()
    parts = [f"{made['llm']} written", f"{made['tts']} spoken"]
    if accepted + rejected:
        parts.append(f"yield {accepted / (accepted + rejected):.0%}")
    if accepted > stats.kept:
        left = elapsed / (accepted - stats.kept) * (sum(stats.sizes.values()) - accepted)
        parts.append(f"{timedelta(seconds=round(left))} left")
    return ", ".join(parts)
