"""Dask samples its workers' stacks every 10 ms. On Python 3.11 a sample that meets a new thread can freeze the worker.

The fault is CPython's (https://github.com/python/cpython/issues/116969), and every batch starts threads.
"""

import sys
from contextlib import suppress
from typing import Any

from distributed import WorkerPlugin


def stop_unsafe_sampling(client: Any, run: str) -> None:
    """Also on workers that join during the run. Its ledger takes the plugin away again."""
    if sys.version_info[:2] == (3, 11):
        with suppress(ImportError, OSError):  # from a worker that could not run a batch anyway
            client.register_plugin(_NoSampling(), name=run)


class _NoSampling(WorkerPlugin):  # type: ignore[misc]
    def setup(self, worker: Any) -> None:
        if sampler := worker.periodic_callbacks.pop("profile", None):
            sampler.stop()
