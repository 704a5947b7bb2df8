"""Show a build's progress: as bars on a terminal, and as an occasional line anywhere else."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from tonewright.backends.activity import IN_PROGRESS
from tonewright.flows.tracking import Tracker
from tonewright.pipeline.stats import BuildStats

_SECONDS_BETWEEN_LINES = 20


@contextmanager
def progress_display(
    stats: BuildStats, made: Counter[str], shown: bool, tracker: Tracker
) -> Iterator[Callable[[], None]]:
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
    latest = 0.0, ""

    def redraw() -> None:
        nonlocal last_line, latest
        now, accepted = time.monotonic(), stats.accepted()
        activity = _activity()
        note = activity or _status(stats, made, now - started)
        for split, task in tasks.items():
            bars.update(task, completed=stats.accepted(split), total=stats.sizes[split])
        bars.update(overall, completed=accepted, note=note)
        line = note if activity and not accepted else f"{accepted}/{total} dialogues; {note}"
        latest = 100 * accepted / max(total, 1), line
        if bars.disable and now - last_line >= _SECONDS_BETWEEN_LINES:
            last_line = now
            console.print(line, highlight=False, markup=False, soft_wrap=True)

    bars.start()
    try:
        with tracker.progress(lambda: latest):
            yield redraw
    finally:
        if not bars.disable:  # stopping a disabled display prints a blank line
            bars.stop()


def _activity() -> str:
    """The newest download, conversion or load in progress, or nothing."""
    return "".join(f"{a.text}: {a.megabytes:,} MB" if a.megabytes else a.text for a in IN_PROGRESS[-1:])


def _status(stats: BuildStats, made: Counter[str], elapsed: float) -> str:
    accepted, rejected = stats.accepted(), stats.rejected().total()
    parts = [f"{made['llm']} LLM replies", f"{made['tts']} clips"]
    if accepted + rejected:
        parts.append(f"yield {accepted / (accepted + rejected):.0%}")
    if stats.kept < accepted < sum(stats.sizes.values()):
        left = elapsed / (accepted - stats.kept) * (sum(stats.sizes.values()) - accepted)
        parts.append(f"{timedelta(seconds=round(left))} left")
    return ", ".join(parts)
