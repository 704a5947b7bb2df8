"""The retry policy of every request to a server."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from itertools import chain
from typing import Any, TypeVar

import tenacity

from tonewright.backends.rate_limit import RateLimiter

T = TypeVar("T")

LONGEST_WAIT = 120.0
# The jitter keeps requests that failed together from returning together.
_BACKOFF = tenacity.wait_exponential(multiplier=0.4, max=8) + tenacity.wait_random(0, 0.25)


@dataclass(frozen=True)
class Failure:
    """What a failed attempt returns. `error` is raised if no retry follows."""

    error: Exception
    retryable: bool = True
    status: int | None = None
    wait: float | None = None  # seconds that the server asked for
    restarts_count: bool = False  # earlier failures no longer count against `retries`


def with_retries(attempt: Callable[[], T | Failure], retries: int, pace: RateLimiter) -> T:
    """Call `attempt` until it succeeds. Each call waits for the rate limiter, which also ends it if the run stops."""
    pace.wait(0)
    result = attempt()
    if isinstance(result, Failure):  # most requests succeed at once, and setting up a policy is slow
        result = _retried(chain([result], iter(attempt, object())), retries, pace)
    if isinstance(result, Failure):
        raise result.error  # raised here, it is not chained to the HTTP client's error, which holds the key
    return result


def _retried(attempts: Iterator[T | Failure], retries: int, pace: RateLimiter) -> T | Failure:
    def recount(state: tenacity.RetryCallState) -> None:
        if _result(state).restarts_count:
            state.attempt_number = 1

    policy = tenacity.Retrying(
        retry=tenacity.retry_if_result(lambda result: isinstance(result, Failure) and result.retryable),
        after=recount,
        stop=tenacity.stop_after_attempt(retries + 1),
        wait=lambda state: _result(state).wait or _BACKOFF(state),
        sleep=pace.wait,
        retry_error_callback=_result,
    )
    return policy(attempts.__next__)


def _result(state: tenacity.RetryCallState) -> Any:
    return state.outcome and state.outcome.result()


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks for, as milliseconds, seconds or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if 0 <= (seconds := float(headers[name]) * unit) < math.inf:
                return seconds
    with suppress(KeyError, ValueError, OverflowError):
        if (seconds := parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()) > 0:
            return seconds
    return None
