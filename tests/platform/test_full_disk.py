"""A disk that is really full: a small tmpfs, in a mount namespace that only the server under test sees."""

import os
import subprocess
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest

from chronotalk.errors import ChronotalkError
from tests import servers
from tests.platform.callers import Gateway, tables_of
from tests.platform.stack import CHRONOTALK, as_environment
from tests.servers import LOOPBACK, free_port
from tests.studies import OPTIONS, write_planted_study

NAMESPACE = ["unshare", "--map-root-user", "--mount"]
KIB = 2**10


@pytest.fixture(autouse=True)
def needs_namespaces(tmp_path):
    with suppress(FileNotFoundError):
        if subprocess.run([*NAMESPACE, "mount", "-t", "tmpfs", "tmpfs", tmp_path]).returncode == 0:
            return
    pytest.skip("This system lets no process mount a file system of its own.")


@pytest.fixture
def inputs(tmp_path, client):
    """The arguments of an analysis, and the tables that it should give."""
    study, pairs = write_planted_study(tmp_path, n_cells=1000)
    options = {"data": study, "resource": pairs, "n_perms": 200, "report": False, **OPTIONS}
    return options, tables_of(client.submit(**options))


class SmallDisk:
    """Puts a folder of a process that has yet to start on a disk of its own."""

    def __init__(self, process, folder):
        folder.mkdir()
        mount = ["sh", "-c", 'mount -t tmpfs -o size=64m tmpfs "$0" && exec "$@"', str(folder)]
        process.command[:0] = [*NAMESPACE, *mount]
        process.env["PATH"] = os.environ["PATH"]
        self._process, self._folder = process, folder

    def leave_free(self, n_bytes):
        with self._filler.open("wb") as filler:
            disk = os.fstatvfs(filler.fileno())
            os.posix_fallocate(filler.fileno(), 0, max(1, disk.f_bavail * disk.f_frsize - n_bytes))

    def free_up(self):
        self._filler.unlink()

    @property
    def _filler(self):
        return Path(f"/proc/{self._process.pid}/root{self._folder}/filler")


def assert_fails_clearly_and_then_works(remote, disk, inputs, amounts_free):
    options, expected = inputs
    n_failures = 0
    for n_bytes in amounts_free:
        disk.leave_free(n_bytes)
        try:
            job = remote.submit(**options)
            assert tables_of(job) == expected
        except ChronotalkError as error:
            assert error.reason == "STORAGE_FULL", error
            n_failures += 1
        disk.free_up()
        job = remote.submit(**options)
        assert tables_of(job) == expected
        remote.delete_dataset(job.analysis.dataset)
    assert n_failures >= len(amounts_free) / 2


@pytest.mark.parametrize("with_database", [False, True])
def test_a_full_home_folder_fails_clearly_wherever_it_fills_and_spoils_nothing(
    tmp_path, inputs, with_database
):
    grpc_port, http_port = free_port(), free_port()
    rest, home = f"http://{LOOPBACK}:{http_port}", tmp_path / "home"
    database = f"sqlite:///{home if with_database else tmp_path}/chronotalk.db"
    server = servers.Process(
        [*CHRONOTALK, "serve", "--grpc-port", grpc_port, "--http-port", http_port],
        tmp_path / "serve.log",
        partial(servers.answers, f"{rest}/readyz"),
        os.environ | as_environment({"home": home, "database_url": database}),
    )
    disk = SmallDisk(server, home)
    with server:
        key = Path(f"/proc/{server.pid}/root{home}/first-key").read_text().strip()
        with Gateway(f"{LOOPBACK}:{grpc_port}", rest, key, "default").connect() as remote:
            assert_fails_clearly_and_then_works(remote, disk, inputs, range(0, 800 * KIB, 70 * KIB))


def test_a_full_object_store_fails_clearly_and_spoils_nothing(tmp_path, serving, inputs):
    minio = servers.MinIO(tmp_path)
    disk = SmallDisk(minio, minio.data)
    with minio, serving(**minio.settings()) as (_, connect):
        assert_fails_clearly_and_then_works(connect(), disk, inputs, [0, 250 * KIB])
