"""Connect flows to the user's Prefect server, or else to a private one."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from prefect.client.orchestration import get_client
from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings

from tonewright.errors import BackendDown


@contextmanager
def prefect_server() -> Iterator[str]:
    """Point flows at `PREFECT_API_URL`, or at a private server if that is unset. Gives the API's address."""
    if url := get_current_settings().api.url:
        with get_client(sync_client=True) as client:
            if fault := client.api_healthcheck():
                raise BackendDown(
                    f"Cannot reach the Prefect server at {url}: {fault}. "
                    "Start it, or unset PREFECT_API_URL to do without it."
                )
        yield url
        return
    with private_server() as url, temporary_settings({PREFECT_API_URL: url}):
        yield url


@contextmanager
def private_server(full: bool = True) -> Iterator[str]:
    """Start a server on loopback, and give its address. Only a `full` one has the scheduler and the web pages."""
    command = [sys.executable, "-P", "-m", "tonewright.flows.server_process", *(["--full"] if full else [])]
    with (
        tempfile.TemporaryFile() as log,
        # In a session of its own, so that Ctrl-C reaches the flow first. Leaving closes its input, which ends it.
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, start_new_session=True
        ) as process,
    ):
        assert process.stdout is not None
        port = process.stdout.readline().strip()
        if not port.isdigit():
            log.seek(0)
            raise BackendDown(f"Prefect's server did not start: {log.read().decode(errors='replace')[-400:]}")
        yield f"http://127.0.0.1:{int(port)}/api"
