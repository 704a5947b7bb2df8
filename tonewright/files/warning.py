"""A doubt about a user's file is said once, though a build reads the file many times."""

import logging
from functools import cache

log = logging.getLogger(__name__)


@cache
def warn_once(message: str) -> None:
    log.warning("%s", message)
