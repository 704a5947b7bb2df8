"""Read a spec from YAML, and point every error at its key and line."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, events, nodes
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from tonewright.config.registry import settings_for
from tonewright.errors import BadInput
from tonewright.files.text import read_text, without_fence
from tonewright.schemas.spec import Spec

PRESETS = Path(__file__).parent / "presets"
DEMO = PRESETS / "demo.yaml"  # also supplies the models of a command that is given no spec
_MAX_MB, _MAX_DEPTH, _MAX_VALUES = 2, 20, 100_000
_LOOKALIKES = {"\t": "tab", "\xa0": "no-break space", "\u3000": "full-width space", "：": "full-width colon"}
# Pydantic's paths also name each member of a union that it tried.
_NOT_A_KEY = re.compile(r"\[key\]|(constrained-)?float|(dict|list|function-\w+)\[.*\]")
_PLAINER = {"missing": "this key is required", "model_type": "should be a mapping of keys to values"}
Keys = Sequence[str | int]


@dataclass(frozen=True)
class SpecFile:
    """A validated spec with its file and YAML nodes, so that a later error can still name its line."""

    spec: Spec
    path: Path
    tree: nodes.Node | None = None

    def error(self, keys: Keys, message: str) -> BadInput:
        return BadInput(_located(self.path, self.tree, keys, message))

    @contextmanager
    def errors_at(self, *keys: str | int) -> Iterator[None]:
        """Add the line and name of these keys to any BadInput that is raised inside the block."""
        try:
            yield
        except BadInput as error:
            raise self.error(keys, str(error)) from None


def load_spec(source: str | Path | Mapping[str, Any], needs_splits: bool = True) -> SpecFile:
    """Read and validate a YAML file or a mapping. The word demo means that preset, unless a file has that name."""
    if isinstance(source, Mapping):
        path, tree, data = Path("<spec>"), None, _as_json(source)  # its paths are relative to the working folder
    elif isinstance(source, str | os.PathLike):
        path = DEMO if str(source) == "demo" and not Path(source).is_file() else Path(source)
        tree, data = _parse(path, without_fence(read_text(path, max_mb=_MAX_MB)))
    else:
        raise BadInput(f"A spec is a file's path or a mapping, and not a {type(source).__name__}.")
    if not isinstance(data, dict):
        raise BadInput(f"{path}, line 1: a spec is a mapping with at least `splits`. `tonewright init` writes one.")
    return validate_spec(data if needs_splits else {"splits": {"unused": {"size": 1}}} | data, path, tree)


def validate_spec(data: dict[str, Any], path: Path, tree: nodes.Node | None = None) -> SpecFile:
    try:
        spec = Spec.model_validate(data, context={"folder": path.parent, "settings_for": settings_for})
    except ValidationError as error:
        problems = dict(map(_problem, reversed(error.errors())))
        # Of a union's complaints, the deepest is about the form that the user meant.
        parents = {keys[:-1] for keys in problems}
        deepest = [keys for keys in reversed(problems) if keys not in parents]
        raise BadInput("\n".join(_located(path, tree, keys, problems[keys]) for keys in deepest[:10])) from None
    return SpecFile(spec, path, tree)


def _as_json(spec: Mapping[str, Any]) -> Any:
    """A copy in the types that a file would give, with paths as text and tuples as lists."""
    try:
        return json.loads(
            json.dumps(spec, default=lambda one: dict(one) if isinstance(one, Mapping) else os.fspath(one))
        )
    except (TypeError, ValueError, RecursionError) as error:
        raise BadInput(f"<spec>: a spec holds only mappings, lists, text, paths and numbers ({error}).") from None


def _problem(error: ErrorDetails) -> tuple[tuple[str | int, ...], str]:
    keys = tuple(key for key in error["loc"] if not _NOT_A_KEY.fullmatch(str(key)))
    if error["type"] == "at_key":
        keys += (error["ctx"]["key"],)
    message = _PLAINER.get(error["type"], error["msg"])
    return keys, message.removeprefix("Value error, ").replace("Input should", "should")


def _parse(path: Path, text: str) -> tuple[nodes.Node | None, Any]:
    """Parse the text once, into nodes that know their lines and the plain data that they hold."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Composer = _LimitedComposer
    try:
        tree = yaml.compose(text)
        return tree, tree and yaml.constructor.construct_document(tree)
    except BadInput as error:
        raise BadInput(f"{path}, {error}") from None
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        start = error.context_mark.line + 1 if error.context_mark else line
        since = f" (in what starts on line {start})" if start != line else ""
        problem = str(error.problem).split(" with value")[0]
        nearby = "".join(text.split("\n")[max(min(start, line) - 2, 0) : line])
        hint = next((f" Look for a {name} there." for sign, name in _LOOKALIKES.items() if sign in nearby), "")
        raise BadInput(f"{path}, line {line}: not valid YAML: {problem}{since}.{hint}") from None
    except (LookupError, AssertionError):  # how ruamel meets the likes of `!!bool maybe`
        raise BadInput(f"{path}: not valid YAML: a `!!` tag or a `%` line does not fit. Remove it.") from None
    except (YAMLError, ValueError, TypeError) as error:
        raise BadInput(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None


class _LimitedComposer(Composer):
    """Stops at the size limits. An alias counts as all that it stands for, which can be billions of values."""

    _values = _characters = _nesting = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.parser.peek_event()
        item = self.anchors.get(event.anchor, event) if isinstance(event, events.AliasEvent) else event
        self._count(item, self._nesting, event.start_mark.line + 1)
        self._nesting += 1
        node = super().compose_node(parent, index)
        self._nesting -= 1
        return node

    def _count(self, item: events.Event | nodes.Node, depth: int, line: int) -> None:
        value = getattr(item, "value", [])
        text, children, depth = (value, [], depth) if isinstance(value, str) else ("", value, depth + 1)
        self._values += 1
        self._characters += len(text)
        holds_itself = item.end_mark is None
        if self._values > _MAX_VALUES or self._characters > _MAX_MB * 2**20 or depth > _MAX_DEPTH or holds_itself:
            raise BadInput(
                f"line {line}: a spec may hold {_MAX_VALUES:,} values and {_MAX_MB} MB, "
                f"aliases included, nested {_MAX_DEPTH} deep."
            )
        for child in chain.from_iterable(children) if isinstance(item, nodes.MappingNode) else children:
            self._count(child, depth, line)


def _line_of(node: nodes.Node, keys: Keys) -> int:
    """The line of the deepest of `keys` that the file has."""
    line = node.start_mark.line
    for key in keys:
        children = {}
        if isinstance(node, nodes.MappingNode):
            children = {str(name.value): (name, value) for name, value in node.value}
        elif isinstance(node, nodes.SequenceNode):
            children = {str(number): (item, item) for number, item in enumerate(node.value)}
        if str(key) not in children:
            break
        marker, node = children[str(key)]
        line = marker.start_mark.line
    return int(line) + 1


def _located(path: Path, tree: nodes.Node | None, keys: Keys, message: str) -> str:
    line = f", line {_line_of(tree, keys)}" if tree is not None else ""
    name = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")
    return f"{path}{line}: {name}: {message}"
