"""A private Prefect server on loopback, which prints its port and lives until its standard input closes.

The pipe closes however the parent ends, so even kill -9 leaves no server behind. Each has a
throw-away database: builds never wait on each other's locks, and nothing depends on it.
"""

import os
import shutil
import signal
import socket
import sqlite3
import sys
import tempfile
import threading
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path

from tonewright.backends.hub.downloads import cache_dir


def main() -> None:
    home = Path(tempfile.mkdtemp(prefix="tonewright-prefect-"))

    def exit_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        shutil.rmtree(home, ignore_errors=True)
        os._exit(0)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        _serve(home, full="--full" in sys.argv)
    finally:
        shutil.rmtree(home, ignore_errors=True)


def _serve(home: Path, full: bool) -> None:
    """Serve Prefect's API from `home`. Only a `full` server has the scheduler and the web pages."""
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    # Migrating an empty database takes longer than all the rest, so the first start keeps a copy.
    database, template = home / "prefect.db", cache_dir() / f"prefect-{version('prefect')}.db"
    if template.exists():
        shutil.copyfile(template, database)
    os.environ.update(
        PREFECT_HOME=str(home),
        PREFECT_SERVER_DATABASE_CONNECTION_URL=f"sqlite+aiosqlite:///{database}",
        PREFECT_SERVER_DATABASE_MIGRATE_ON_START=str(not template.exists()),
        PREFECT_SERVER_REGISTER_BLOCKS_ON_START="false",
        PREFECT_SERVER_UI_ENABLED=str(full),
        PREFECT_SERVER_UI_STATIC_DIRECTORY=str(home / "ui"),
        PREFECT_API_URL=f"http://127.0.0.1:{port}/api",
    )
    import uvicorn
    from prefect.server.api.server import create_app

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            if not template.exists():
                _keep_copy(database, template)
            print(port, flush=True)

    app = create_app(ephemeral=not full, final=True)
    Server(uvicorn.Config(app, log_level="critical", lifespan="on")).run([listener])


def _keep_copy(database: Path, template: Path) -> None:
    with suppress(OSError, sqlite3.Error):  # a read-only cache only makes the next start slower
        template.parent.mkdir(parents=True, exist_ok=True)
        partial = template.with_suffix(f".{os.getpid()}.partial")
        with closing(sqlite3.connect(database)) as source, closing(sqlite3.connect(partial)) as copy:
            source.backup(copy)
        partial.replace(template)


if __name__ == "__main__":
    main()
