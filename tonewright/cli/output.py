"""How every command reports: one JSON value or readable text, and errors without a traceback."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tonewright.errors import TonewrightError

T = TypeVar("T")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def report(work: Callable[[], T], show: Callable[[T], None], as_json: bool) -> T:
    """Run a command and print its result, or print its error and exit with that error's status."""
    try:
        result = work()
    except TonewrightError as error:
        summary: Any = error.summary
        if as_json:
            print(json.dumps((summary or {}) | {"error": str(error)}, indent=2))
        elif summary:
            show(summary)
        print(f"Error: {_harmless(error)}", file=sys.stderr)
        if summary:
            print("Finished work is kept, and the same command continues from it.", file=sys.stderr)
        raise typer.Exit(error.exit_code) from None
    if as_json:
        print(json.dumps(result, indent=2))
    else:
        show(result)
    return result


def say(text: object = "") -> None:
    print(_harmless(text))


def table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in head:
        grid.add_column(Text(_harmless(name)), overflow="fold")
    for row in rows:
        grid.add_row(*(Text("" if cell is None else _harmless(cell)) for cell in row))
    # Piped output is not wrapped, so that each row stays one line for grep.
    Console(width=None if sys.stdout.isatty() else 10_000).print(grid)


def _harmless(text: object) -> str:
    """Replace control characters, so that text from a model or a file cannot control the terminal."""
    return _CONTROLS.sub("\ufffd", str(text))
