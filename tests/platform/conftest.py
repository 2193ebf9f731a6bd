from contextlib import ExitStack, contextmanager

import pytest

import chronotalk
from chronotalk_server import suite
from chronotalk_server.core.runtime import Runtime
from chronotalk_server.core.settings import Settings
from tests import servers
from tests.studies import write_planted_study


@pytest.fixture(scope="session")
def minio():
    with servers.running(servers.MinIO) as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    with servers.running(servers.PostgreSQL) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """A new, empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/chronotalk.db"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    return write_planted_study(tmp_path_factory.mktemp("study"))[0]


@pytest.fixture
def serving(tmp_path):
    """Runs a server's services in this process, without the gateway. Gives their runtime, and a way to connect."""

    @contextmanager
    def serving(**settings):
        runtime = Runtime(Settings(home=tmp_path / "home", shutdown_seconds=0, **settings))
        with ExitStack() as stack:
            address = stack.enter_context(suite.private_socket())
            stack.enter_context(suite.running(runtime, suite.SERVICES, address))

            def connect(project="lab"):
                return stack.enter_context(chronotalk.connect(address, project=project, patience=0))

            yield runtime, connect

    return serving
