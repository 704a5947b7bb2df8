"""A Jinja sandbox that also stops a template which runs too long or makes too much text."""

import re
import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, cast

import jinja2
from jinja2 import nodes
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

MAX_SECONDS, MAX_CHARACTERS = 2, 1_000_000
# These multiply the size of their subject by an argument, so they are checked before they run.
_GROWING = {"center", "ljust", "rjust", "zfill", "expandtabs", "indent", "replace", "join", "batch", "slice", "format"}
_WIDE_FIELD = re.compile(r"[%:][^%{}\s]{0,40}?\d{7}")
_deadline = ContextVar("deadline", default=(float("inf"), float("inf")))  # by the wall clock, and in CPU time


class PastLimit(Exception):
    """A template ran too long or made too much text."""


class LimitedSandbox(ImmutableSandboxedEnvironment):
    """Checks the clock at each turn of a loop and each call, and the size of each value that can grow."""

    intercepted_binops = frozenset(("*", "**", "+", "%"))

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.filters |= {"_each": _each, "_checked": _checked, "_factor": _factor}

    def limited(self, tree: nodes.Template) -> jinja2.Template:
        """Compile a parsed template, with the checks put in."""
        return self.from_string(_AddChecks().visit(tree).set_environment(self))

    @staticmethod
    def concat(parts: Iterable[str]) -> str:
        kept, total = [], 0
        for part in parts:
            _check(total := total + len(part))
            kept.append(part)
        return "".join(kept)

    def call(__self, __context: Context, __obj: Any, *args: Any, **kwargs: Any) -> Any:
        if getattr(__obj, "__name__", None) in _GROWING:
            subject = getattr(getattr(__obj, "__wrapped__", __obj), "__self__", "")
            for argument in (*args, *kwargs.values()):
                _check_growth(subject, argument)
        return _checked(__context, super().call(__context, __obj, *args, **kwargs))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, int) and isinstance(right, int):
            _check(left.bit_length() * right if operator == "**" else left.bit_length() + right.bit_length())
        elif operator == "*" and (isinstance(left, Sized) or isinstance(right, Sized)):
            _check(_size(left) * _size(right))
        elif operator == "%":
            _check_growth(left, "")
        return _checked(context, super().call_binop(context, operator, left, right))


@contextmanager
def time_limit() -> Iterator[None]:
    """Limit the rendering inside it. It counts this thread's CPU time, so a busy machine fails no template."""
    token = _deadline.set((time.monotonic() + MAX_SECONDS, time.thread_time() + MAX_SECONDS))
    try:
        yield
    finally:
        _deadline.reset(token)


class _AddChecks(NodeTransformer):
    def visit_For(self, node: nodes.For) -> nodes.Node:
        self.generic_visit(node)
        node.iter = _through("_each", cast(nodes.Expr, node.iter))
        return node

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        self.generic_visit(node)
        return _through("_checked", node)

    def visit_Filter(self, node: nodes.Filter) -> nodes.Node:
        self.generic_visit(node)
        if node.name in _GROWING and node.node is not None:
            node.node = _through("_factor", node.node, *node.args, *(keyword.value for keyword in node.kwargs))
        return _through("_checked", node)


def _through(name: str, node: nodes.Expr, *arguments: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(node, name, list(arguments), [], None, None, lineno=node.lineno)


# Each filter takes the context, which keeps Jinja from working it out while it compiles.
@jinja2.pass_context
def _each(_: Context, items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        _check(0)
        yield item


@jinja2.pass_context
def _checked(_: Context, value: Any) -> Any:
    _check(len(value) if isinstance(value, str | list | tuple) else 0)
    return value


@jinja2.pass_context
def _factor(_: Context, subject: Any, *arguments: Any) -> Any:
    for argument in arguments:
        _check_growth(subject, argument)
    return subject


def _check_growth(subject: Any, argument: Any) -> None:
    """Refuse what could take 100 times the limit. Anything smaller is cheap to make, and is measured afterwards."""
    is_wide = isinstance(subject, str) and len(subject) < 100 and _WIDE_FIELD.search(subject)
    _check(MAX_CHARACTERS + 1 if is_wide else max(_size(subject), 1) * _size(argument) // 100)


def _size(value: Any) -> int:
    return value if isinstance(value, int) else len(value) if isinstance(value, Sized) else 1


def _check(size: int) -> None:
    if size > MAX_CHARACTERS:
        raise PastLimit(f"it makes more than the limit of {MAX_CHARACTERS:,} characters")
    wall, cpu = _deadline.get()
    if time.monotonic() > wall and time.thread_time() > cpu:  # the first is far quicker to read
        raise PastLimit(f"it runs for longer than the limit of {MAX_SECONDS} s")
