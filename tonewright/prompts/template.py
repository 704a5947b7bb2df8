"""One prompt: a Jinja file named `name@version.jinja`, cut into chat messages."""

import difflib
import hashlib
import re
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from tonewright.errors import BadInput
from tonewright.files.text import read_text

_FILE_NAME = re.compile(r"([a-z0-9][a-z0-9_-]*)@([1-9]\d*)\.jinja")
_ROLE_LINE = re.compile(r"^### (system|user|assistant)[ \t]*$", re.MULTILINE)
_JINJA = ImmutableSandboxedEnvironment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
del _JINJA.filters["random"], _JINJA.globals["lipsum"]  # a prompt must render the same way every time


class Prompt:
    def __init__(self, path: Path) -> None:
        if not (named := _FILE_NAME.fullmatch(path.name)):
            raise BadInput(f"{path} must be named like my-prompt@1.jinja: lower case, then a version number.")
        self.path = path
        self.name, self.version = named[1], int(named[2])
        self.id = f"{self.name}@{self.version}"
        self.text = read_text(path, max_mb=1)
        self.sha256 = hashlib.sha256(self.text.encode()).hexdigest()
        self._messages = self._compile()

    def render(self, variables: dict[str, Any]) -> list[dict[str, str]]:
        try:
            return [{"role": role, "content": part.render(variables).strip()} for role, part in self._messages]
        except Exception as error:  # a user's template can raise anything
            raise BadInput(
                f"{self.path} cannot be rendered: {error}. Its variables are {', '.join(variables)}."
            ) from error

    def describe(self) -> dict[str, Any]:
        return {"id": self.id, "name": self.name, "version": self.version, "sha256": self.sha256}

    def diff(self, newer: "Prompt") -> str:
        return "".join(difflib.unified_diff(self.text.splitlines(True), newer.text.splitlines(True), self.id, newer.id))

    def _compile(self) -> list[tuple[str, jinja2.Template]]:
        # Cut before rendering, so that no variable's text can start a message of its own.
        opening, *rest = _ROLE_LINE.split(self.text)
        parts = list(zip(rest[::2], rest[1::2], strict=True)) or [("user", opening)]
        if rest and re.sub(r"\{#.*?#\}", "", opening, flags=re.DOTALL).strip():
            raise BadInput(f"{self.path}: only a {{# comment #}} may come before the first '### role' line.")
        if parts[-1][0] != "user":
            raise BadInput(f"{self.path}: the last message must be '### user'.")
        messages, lines_before = [], opening.count("\n") if rest else 0
        for role, source in parts:
            try:
                messages.append((role, _JINJA.from_string(source)))
            except jinja2.TemplateSyntaxError as error:
                raise BadInput(f"{self.path}, line {lines_before + error.lineno}: {error.message}") from error
            lines_before += source.count("\n")
        return messages
