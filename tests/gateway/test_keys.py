from concurrent.futures import ThreadPoolExecutor

import pytest

from chronotalk_server.core.database import Database
from chronotalk_server.core.settings import Settings
from chronotalk_server.gateway import audit, keys
from tests import servers


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path}/keys.db"
    else:
        with servers.running(servers.PostgreSQL) as postgres:
            yield postgres.new_database()


def test_replicas_that_start_together_make_one_first_key_and_all_see_it_revoked(url, tmp_path):
    replicas = [Database(Settings(database_url=url)) for _ in range(6)]
    replicas[0].migrate()
    files = [tmp_path / f"key{number}" for number in range(len(replicas))]

    with ThreadPoolExecutor(len(replicas)) as pool:
        (key,) = filter(None, pool.map(keys.create_first, replicas, files))

    assert [file.read_text() for file in files if file.exists()] == [f"{key}\n"]
    assert {keys.find(replica, key).project for replica in replicas} == {"default"}
    assert keys.revoke(replicas[0], "first")
    assert {keys.find(replica, key) for replica in replicas} == {None}
    assert [entry.action for entry in audit.read(replicas[1], "default", 0)] == ["CreateKey", "RevokeKey"]
    for replica in replicas:
        replica.engine.dispose()
