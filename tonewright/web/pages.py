"""Render a page that carries its own style and script, and may load or run nothing else."""

import base64
import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

_HERE = Path(__file__).parent
_LONGEST_TEXT = 20_000


def render(page: str, sources: str, **values: Any) -> bytes:
    """`sources` is the part of the content security policy that says what the page may fetch."""
    script = _static(f"{page}.js")
    sha256 = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; base-uri 'none'; style-src 'unsafe-inline'; script-src 'sha256-{sha256}'; {sources}"
    style = _static("theme.css") + _static(f"{page}.css")
    template = _environment().get_template(f"{page}.html")
    return template.render(values, policy=policy, script=script, style=style).encode(errors="replace")


@cache
def _static(name: str) -> Markup:
    return Markup((_HERE / "static" / name).read_text(encoding="utf-8"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_bounded,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(n="{:,}".format, short=_short, percent=_percent, width="{:.2%}".format, words=_words)
    return environment


def _bounded(value: Any) -> Any:
    """However long a row's text is, the page stays small."""
    if type(value) is str and len(value) > _LONGEST_TEXT:
        return f"{value[:_LONGEST_TEXT]}… [cut here: {len(value) - _LONGEST_TEXT:,} more characters are in the dataset]"
    return "" if value is None else value


def _percent(share: float) -> str:
    """Never 0% or 100% unless it is exactly so."""
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def _short(count: int) -> str:
    return str(count) if count < 1000 else f"{count / 1000:.{int(count < 10_000)}f}k"


def _words(name: str) -> str:
    return name.replace("_", " ")
