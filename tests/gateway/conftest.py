from functools import partial
from types import SimpleNamespace

import grpc
import pytest

import chronotalk
from chronotalk_server.gateway import keys
from chronotalk_server.gateway.access import ROLES
from tests.gateway.calls import database_of, over_grpc, over_rest, rest_client
from tests.gateway.issuer import issuing
from tests.serving import serving
from tests.studies import OPTIONS, write_planted_study


@pytest.fixture(scope="package")
def issuer():
    with issuing() as issuer:
        yield issuer


@pytest.fixture(scope="package")
def server(tmp_path_factory, issuer):
    settings = {"oidc_issuer": issuer.url, "metrics_port": 0, "limits__requests_per_second": 10_000}
    with serving(tmp_path_factory.mktemp("server"), **settings, shutdown_seconds=1) as server:
        yield server


@pytest.fixture(scope="package")
def database(server):
    return database_of(server)


@pytest.fixture(scope="package")
def new_key(database):
    return lambda project, role="write": keys.create(database, project, ROLES[role], "")


@pytest.fixture(scope="package")
def study(tmp_path_factory):
    return write_planted_study(tmp_path_factory.mktemp("study"))


@pytest.fixture(scope="package")
def analyse(server, study):
    """Runs the planted study in a project, and gives the finished analysis."""

    def analyse(project, key, **options):
        with chronotalk.connect(server.grpc, token=key, project=project) as client:
            job = client.submit(
                study[0], resource=study[1], n_perms=1000, report=False, **OPTIONS, **options
            ).wait()
        assert job.state == "succeeded", job.analysis.problems
        return job.analysis

    return analyse


@pytest.fixture(scope="package")
def lab(new_key, analyse):
    """A project with something to protect."""
    key = new_key("lab")
    analysis = analyse("lab", key, labels={"patient": "confidential"})
    return SimpleNamespace(key=key, dataset=analysis.dataset, analysis=analysis.name, result=analysis.result)


@pytest.fixture
def http(server, lab):
    with rest_client(server, lab.key) as http:
        yield http


@pytest.fixture(scope="package")
def channel(server):
    with grpc.insecure_channel(server.grpc, [("grpc.enable_http_proxy", 0)]) as channel:
        yield channel


@pytest.fixture(scope="package", params=["grpc", "rest"])
def call(request, server, channel):
    """``call(method name, fields, headers)``, over each transport."""
    with rest_client(server) as http:
        yield partial(over_grpc, channel) if request.param == "grpc" else partial(over_rest, http)
