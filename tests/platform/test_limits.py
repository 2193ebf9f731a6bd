"""Each stated limit refuses by name, and size alone costs no memory."""

import gzip
import hashlib
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from chronotalk.errors import ChronotalkError
from chronotalk.v1.analyses_pb2 import Analysis
from chronotalk_server.analyses.runner import Runner
from chronotalk_server.core.artifacts import file_key
from chronotalk_server.core.database import Database
from chronotalk_server.core.database.schema import analyses
from chronotalk_server.core.settings import Settings
from tests.platform.stack import peak_mb, running_stack
from tests.studies import OPTIONS, planted_study, write_planted_study

LARGE_BYTES = 2 * 2**30
MOST_GROWTH_MB = 200


@pytest.mark.parametrize(
    ("limit", "value"),
    [
        ("upload_bytes", 1000),
        ("files", 1),
        ("cells", 299),
        ("genes", 15),
        ("pairs", 7),
        ("tests", 10),
        ("permutations", 99),
        ("splits", 1),
    ],
)
def test_input_past_a_limit_is_refused_before_any_scoring_and_the_limit_is_named(
    serving, tmp_path, limit, value
):
    study, pairs = write_planted_study(tmp_path)
    with serving(limits={limit: value}) as (runtime, connect), pytest.raises(ChronotalkError) as raised:
        connect().analyze(study, resource=pairs, split_by="arm", n_perms=100, **OPTIONS)

    assert raised.value.reason == "LIMIT_EXCEEDED"
    assert re.search(rf"limit (is|of) {value:,}\b", str(raised.value))
    assert not list(runtime.settings.home.rglob("scoring"))


def test_a_small_file_that_unpacks_past_the_limit_is_refused(serving, tmp_path):
    packed = tmp_path / "study.csv.gz"
    packed.write_bytes(gzip.compress(planted_study()[0].to_df().to_csv().encode()))

    limits = {"unpacked_bytes": packed.stat().st_size + 100}
    with (
        serving(limits=limits) as (_, connect),
        pytest.raises(ChronotalkError, match=f"limit of {limits['unpacked_bytes']:,} bytes"),
    ):
        connect().grn(packed)


def test_a_full_queue_refuses_only_its_own_project_and_only_new_work(serving, study, monkeypatch):
    monkeypatch.setattr(Runner, "start", lambda _: None)
    with serving(limits={"queued_jobs": 2}) as (_, connect):
        client = connect()
        jobs = [client.submit(study, request_id=name) for name in "ab"]

        with pytest.raises(ChronotalkError, match="LIMITS__QUEUED_JOBS") as raised:
            client.submit(study)

        assert raised.value.retryable
        assert client.submit(study, request_id="a").name == jobs[0].name
        assert connect("other").submit(study).state == "queued"
        jobs[0].cancel()
        assert client.submit(study).state == "queued"


@contextmanager
def memory_growth(pids):
    """Gives a dict that, on leaving, holds how far each process's peak rose above its use at the start."""
    for pid in pids.values():
        Path(f"/proc/{pid}/clear_refs").write_text("5")  # resets the peak
    before, growth = {name: peak_mb(pid) for name, pid in pids.items()}, {}
    yield growth
    growth |= {name: round(peak_mb(pid) - before[name]) for name, pid in pids.items()}


def add_to_result(stack, job, path, sha256):
    """No quick analysis has so large a result, so the file is put into one."""
    analysis = Analysis.FromString(job.analysis.SerializeToString())
    file = analysis.result.files.add(path=path.name, sha256=sha256, size_bytes=path.stat().st_size)
    stack.minio.client.fput_object(stack.bucket, f"store/{file_key(analysis.result, file)}", str(path))
    with Database(Settings(database_url=stack.database_url)).transaction() as transaction:
        transaction.execute(
            analyses.update().filter_by(name=job.name).values(body=analysis.SerializeToString())
        )


@pytest.mark.long
@pytest.mark.timeout(1800)
def test_two_gigabytes_go_up_and_down_in_little_memory(tmp_path, study, record_property):
    large = tmp_path / "large.bin"
    with large.open("w+b") as file:
        file.truncate(LARGE_BYTES)
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()

    with running_stack(with_ray=False) as stack, stack.gateway.connect() as client:
        job = client.submit(study, "trajectory", report=False, **OPTIONS).wait()
        add_to_result(stack, job, large, sha256)
        curl = ["curl", "--silent", "--fail", "--noproxy", "*", "--oauth2-bearer", stack.gateway.key]
        upload = (
            f"{stack.gateway.rest}/v1/{job.analysis.dataset}/files:upload?filename=large.bin&sha256={sha256}"
        )
        download = f"{stack.gateway.rest}/v1/{job.name}/files/large.bin"
        pids = {name: process.pid for name, process in stack.processes.items()}

        with memory_growth(pids | {"client": "self", "minio": stack.minio.pid}) as growth:
            client.submit(large).cancel()
            job.save(tmp_path / "result")  # checks each file's checksum
            subprocess.run([*curl, "--request", "POST", "--upload-file", large, upload], check=True)
            slowly = ["--limit-rate", "50M"]  # so that a server which read ahead would swell
            with subprocess.Popen([*curl, *slowly, download], stdout=subprocess.PIPE) as fetching:
                assert hashlib.file_digest(fetching.stdout, "sha256").hexdigest() == sha256

    saved = tmp_path / "result" / "large.bin"
    assert saved.stat().st_size == LARGE_BYTES
    saved.unlink()
    record_property("growth_mb", growth)
    assert max(growth.values()) < MOST_GROWTH_MB, growth
