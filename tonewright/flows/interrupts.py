"""After Ctrl-C or SIGTERM, a command waits for what is paid for, and only briefly for anything else."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable

log = logging.getLogger(__name__)

_SECONDS_TO_TIDY = 5
_is_ours = False


def enable_forced_exit() -> None:
    """Called by a command. A notebook's process, or another program's, is not ours to end."""
    global _is_ours
    _is_ours = True


def exit_after_drain(cause: BaseException, has_remote_in_flight: Callable[[], bool]) -> None:
    """Python would wait for every thread, even one that is downloading a model. The journal loses nothing by this."""
    if not _is_ours:
        return
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    if has_remote_in_flight():
        log.warning("Waiting for the requests in flight, which are paid for. Ctrl-C again gives them up.")

    def end() -> None:
        while has_remote_in_flight():
            time.sleep(0.1)
        time.sleep(_SECONDS_TO_TIDY)
        os._exit(128 + (signal.SIGINT if isinstance(cause, KeyboardInterrupt) else signal.SIGTERM))

    threading.Thread(target=end, daemon=True).start()
