"""Errors that a user can act on. Each names the cause, the place and the remedy."""

from typing import Any


class TonewrightError(Exception):
    """Base of every expected failure; `exit_code` is what the command exits with."""

    exit_code = 1
    summary: dict[str, Any] | None = None  # the counts so far, if a build was under way


class CheckFailed(TonewrightError):
    """A check found a fault in the data."""

    exit_code = 1


class BadInput(TonewrightError):
    """A spec, file or argument cannot be used as given."""

    exit_code = 2


class StoppedShort(TonewrightError):
    """The work could not be finished. What was finished is kept."""

    exit_code = 3


class BackendDown(StoppedShort):
    """A model or endpoint cannot be reached, or refuses every request."""


class BadOutput(Exception):
    """One request gave nothing usable; other requests may still succeed."""


class Unanswered(BadOutput):
    """A request met a fault of the server or the network, so the same request may succeed later."""


class PromptFlagged(BadOutput):
    """A content filter refused one prompt. It says nothing about the server or the other prompts."""
