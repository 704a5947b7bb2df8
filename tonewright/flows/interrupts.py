"""After Ctrl-C or SIGTERM, a command waits for what is paid for, and only briefly for anything else."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tonewright.flows.tracking import Terminated

log = logging.getLogger(__name__)

_SECONDS_TO_CLEAN_UP = 5
_may_exit = False


def enable_forced_exit() -> None:
    """Allow `exit_after_drain` to end this process. Only commands call it, so a notebook is never ended."""
    global _may_exit
    _may_exit = True


@contextmanager
def raising_on_sigterm() -> Iterator[None]:
    """Make SIGTERM raise `Terminated` in the block, and then pass the signal on to its usual handler."""
    if threading.current_thread() is not threading.main_thread():  # no other thread receives signals
        yield
        return

    def terminate(*_: object) -> None:
        raise Terminated

    usual = signal.signal(signal.SIGTERM, terminate) or signal.SIG_DFL
    try:
        yield
    except Terminated:
        signal.signal(signal.SIGTERM, usual)
        signal.raise_signal(signal.SIGTERM)
        raise
    finally:
        signal.signal(signal.SIGTERM, usual)


def exit_after_drain(cause: BaseException, has_remote_in_flight: Callable[[], bool]) -> None:
    """End the process shortly after the last remote request has returned and been journalled.

    Python itself would wait for every thread, even one that is downloading a model.
    """
    if not _may_exit:
        return
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    if has_remote_in_flight():
        log.warning("Waiting for the requests in flight, which are paid for. Ctrl-C again gives them up.")

    def end() -> None:
        while has_remote_in_flight():
            time.sleep(0.1)
        time.sleep(_SECONDS_TO_CLEAN_UP)
        os._exit(128 + (signal.SIGINT if isinstance(cause, KeyboardInterrupt) else signal.SIGTERM))

    threading.Thread(target=end, daemon=True).start()
