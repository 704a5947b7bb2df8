import os

import pytest
from support.project import Project
from support.standin import StandIn


@pytest.fixture(scope="session")
def prefect_url(tmp_path_factory):
    """One real server for every build, named as a user names their own."""
    os.environ.pop("PREFECT_API_URL", None)
    os.environ["PREFECT_HOME"] = str(tmp_path_factory.mktemp("prefect"))
    from tonewright.flows.server import lasting_server_url  # isort: skip  (it sets Prefect's environment)
    from prefect.settings import PREFECT_API_URL, temporary_settings

    url = os.environ["PREFECT_API_URL"] = lasting_server_url()
    with temporary_settings({PREFECT_API_URL: url}):
        yield url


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
def project(draft, prefect_url):
    return draft
