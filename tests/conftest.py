import os

import pytest
from support.project import Project
from support.standin import StandIn


@pytest.fixture(scope="session", autouse=True)
def _own_prefect_home(tmp_path_factory):
    """No test reaches the Prefect server of whoever runs it."""
    os.environ.pop("PREFECT_API_URL", None)
    os.environ["PREFECT_HOME"] = str(tmp_path_factory.mktemp("prefect"))


@pytest.fixture(scope="session")
def _prefect_server():
    from tonewright.flows.server import private_server

    with private_server(full=False) as url:
        yield url
        from prefect.events.worker import EventsWorker

        EventsWorker.drain_all()


@pytest.fixture
def prefect_url(_prefect_server, monkeypatch):
    """A real server for the test's builds, named as a user names their own."""
    from prefect.settings import PREFECT_API_URL, temporary_settings

    monkeypatch.setenv("PREFECT_API_URL", _prefect_server)
    with temporary_settings({PREFECT_API_URL: _prefect_server}):
        yield _prefect_server


@pytest.fixture
def server():
    standin = StandIn()
    yield standin
    standin.close()


@pytest.fixture
def draft(tmp_path, server):
    """A project for tests that build nothing."""
    return Project(tmp_path, server.url)


@pytest.fixture
def project(draft):
    return draft
