"""Connect flows to the user's Prefect server, or else to a private one."""

import atexit
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from prefect.client.orchestration import get_client
from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings

from tonewright.errors import BackendDown


@contextmanager
def prefect_server() -> Iterator[None]:
    if url := get_current_settings().api.url:
        with get_client(sync_client=True) as client:
            if fault := client.api_healthcheck():
                raise BackendDown(
                    f"Cannot reach the Prefect server at {url}: {fault}. "
                    "Start it, or unset PREFECT_API_URL to use a private one."
                )
        yield
    else:
        with temporary_settings({PREFECT_API_URL: private_server_url()}):
            yield


@cache
def private_server_url() -> str:
    """Starts the server, which then lasts as long as this process."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "tonewright.flows.server_process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,  # so that Ctrl-C reaches the flow first
        )
        assert process.stdout is not None
        port = process.stdout.readline().strip()
        if not port.isdigit():
            process.communicate()
            log.seek(0)
            raise BackendDown(f"Prefect's server did not start: {log.read().decode(errors='replace')[-400:]}")
    # Registered first, so that it runs after Prefect has sent its last events.
    atexit.register(process.communicate)
    return f"http://127.0.0.1:{int(port)}/api"
