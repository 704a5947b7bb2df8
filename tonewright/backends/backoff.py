"""How long to wait before asking again."""

import math
import random
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

LONGEST_WAIT = 120.0


def backoff(failures: int) -> float:
    """From half a second to eight, spread so that requests which failed together do not return together."""
    return 0.5 * 2.0 ** min(failures - 1, 4) * random.uniform(0.75, 1)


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
