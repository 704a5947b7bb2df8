"""Log a warning about a user's file once, although a build reads the file several times."""

import logging
from functools import cache

log = logging.getLogger(__name__)


@cache
def warn_once(message: str) -> None:
    log.warning("%s", message)
