"""Dask samples its workers' stacks every 10 ms. On Python 3.11 a sample that meets a new thread can freeze the worker.

The fault is CPython's (https://github.com/python/cpython/issues/116969), and every batch starts threads.
"""

import pickle
import sys
from typing import Any


async def stop_unsafe_sampling(scheduler: Any, worker: str) -> None:
    """Sends what `Client.run` would. A worker plugin would keep any worker that lacks Tonewright from joining."""
    message = {"op": "run", "function": pickle.dumps(_stop_sampling)}
    await scheduler.broadcast(msg=message, workers=[worker], on_error="ignore")


def _stop_sampling(dask_worker: Any) -> None:
    if sys.version_info[:2] == (3, 11) and (sampler := dask_worker.periodic_callbacks.pop("profile", None)):
        sampler.stop()
