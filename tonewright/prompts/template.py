"""One prompt: a Jinja file named `name@version.jinja`, cut into chat messages."""

import difflib
import hashlib
import json
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import nodes

from tonewright.errors import BadInput
from tonewright.files.text import read_text
from tonewright.files.warning import warn_once
from tonewright.prompts.limits import LimitedSandbox, PastLimit, time_limit

_FILE_NAME = re.compile(r"([a-z0-9][a-z0-9_-]*)@([1-9]\d*)\.(?i:jinja)")
_ROLE_LINE = re.compile(r"^### (system|user|assistant)[ \t]*$", re.MULTILINE)
_USES = re.compile(r"^\{#-?\s*uses:([^#]*?)-?#\}", re.MULTILINE)
_JINJA = LimitedSandbox(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
del _JINJA.filters["random"], _JINJA.globals["lipsum"]  # a prompt must render the same way every time
_JINJA.filters["quoted"] = lambda value: json.dumps(value, ensure_ascii=False)  # `tojson` would escape Chinese


class Prompt:
    """One version of a prompt. A comment such as `{# uses: brief #}` lists what it asks of the recipe."""

    def __init__(self, path: Path) -> None:
        if not (named := _FILE_NAME.fullmatch(path.name)):
            raise BadInput(f"{path} must be named like my-prompt@1.jinja: lower case, then a version number.")
        self.path = path
        self.name, self.version = named[1], int(named[2])
        self.id = f"{self.name}@{self.version}"
        self.text = read_text(path, max_mb=1)
        self.sha256 = hashlib.sha256(self.text.encode()).hexdigest()
        self.uses = frozenset(name for names in _USES.findall(self.text) for name in names.replace(",", " ").split())

    @property
    def takes_brief(self) -> bool:
        """Whether it is given a drawn situation as `brief`, and is answered in the reply shape that goes with one."""
        return "brief" in self.uses

    @property
    def reviews_targets(self) -> bool:
        """Whether, as a judge's prompt, it asks for a review of `targets` and not only for grades."""
        return "targets" in self.uses

    @property
    def is_stepwise(self) -> bool:
        """Whether it writes only the start of a script, and leaves the rest to the recipe's `refine` requests."""
        return self.takes_brief and "stepwise" in self.uses

    def render(self, variables: dict[str, Any]) -> list[dict[str, str]]:
        """The messages, without those that come out empty."""
        opening, parts = _compile(self.path, self.text)
        try:
            with time_limit():
                shared = vars(opening.make_module(variables))
                known = variables | {name: value for name, value in shared.items() if not name.startswith("_")}
                messages = [{"role": role, "content": part.render(known).strip()} for role, part in parts]
        except PastLimit as error:
            raise BadInput(f"{self.path} cannot be rendered: {error}. Check its loops and repeats.") from None
        except Exception as error:  # a user's template can raise anything
            raise BadInput(
                f"{self.path} cannot be rendered: {error}. Its variables are {', '.join(variables)}."
            ) from error
        if not messages[-1]["content"]:
            raise BadInput(f"{self.path}: the last message came out empty.")
        return [message for message in messages if message["content"]]

    def describe(self) -> dict[str, Any]:
        return {"id": self.id, "name": self.name, "version": self.version, "sha256": self.sha256}

    def diff(self, newer: "Prompt") -> str:
        return "".join(difflib.unified_diff(self.text.splitlines(True), newer.text.splitlines(True), self.id, newer.id))


def prompt_family(reference: str) -> str:
    """The name that a held-out prompt is compared by. Its versions and its `-small` form share their wording."""
    return re.sub(r"-small(?=-|$)", "", reference.partition("@")[0])


@lru_cache(maxsize=64)
def _compile(path: Path, text: str) -> tuple[jinja2.Template, list[tuple[str, jinja2.Template]]]:
    """The definitions that every message shares, and the messages. On first use, as most prompts are never used."""
    # Cut before rendering, so that no variable's text can start a message of its own.
    opening, *rest = _ROLE_LINE.split(text)
    if not rest and (heading := re.search(_ROLE_LINE.pattern, text, re.MULTILINE | re.IGNORECASE)):
        warn_once(f"{path} is sent as one user message. To start a message, write '{heading[0]}' in lower case.")
    opening, parts = (opening, list(zip(rest[::2], rest[1::2], strict=True))) if rest else ("", [("user", opening)])
    if parts[-1][0] != "user":
        raise BadInput(f"{path}: the last message must be '### user'.")
    compiled: list[jinja2.Template] = []
    lines_before = 0
    for source in (opening, *(source for _, source in parts)):
        try:
            tree = _JINJA.parse(source)
            if not compiled and not all(map(_only_defines, tree.body)):
                raise BadInput(f"{path}: only comments, `set` and `macro` may come before the first '### role' line.")
            compiled.append(_JINJA.limited(tree))
        except jinja2.TemplateSyntaxError as error:
            raise BadInput(f"{path}, line {lines_before + error.lineno}: {error.message}") from error
        except (RecursionError, SyntaxError):  # the latter is Python's limit on the code that Jinja writes
            raise BadInput(f"{path} is nested too deeply. Move some of its blocks into macros.") from None
        lines_before += source.count("\n")
    return compiled[0], [(role, part) for (role, _), part in zip(parts, compiled[1:], strict=True)]


def _only_defines(node: nodes.Node) -> bool:
    if isinstance(node, nodes.Output):
        return all(isinstance(part, nodes.TemplateData) and not part.data.strip() for part in node.nodes)
    return isinstance(node, nodes.Assign | nodes.AssignBlock | nodes.Macro)
