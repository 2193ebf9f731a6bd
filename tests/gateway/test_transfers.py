import hashlib
import re
import time
from pathlib import Path

import grpc
import httpx
import pytest

import chronotalk
from chronotalk.v1 import datasets_pb2, datasets_pb2_grpc, results_pb2, results_pb2_grpc
from chronotalk_server.core.settings import Settings
from chronotalk_server.core.store import open_store
from chronotalk_server.gateway import keys
from tests import servers
from tests.gateway.calls import bearer, rest_client, stored_key
from tests.serving import serving
from tests.studies import OPTIONS

BLOCK = bytes(2**20)
LARGE_BLOCKS = 2048


def memory_mb(process, measure):
    return int(re.search(rf"{measure}:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1000


def enlarge(server, result, path, n_blocks, **store):
    """Swap a result's file for a large one."""
    home = Path(server.env["CHRONOTALK_HOME"])
    with (home / "large").open("wb") as file:
        file.truncate(n_blocks * len(BLOCK))
    open_store(Settings(home=home, **store)).put(stored_key(result, path), home / "large")


@pytest.fixture(params=["folder", "s3"])
def store(request):
    if request.param == "folder":
        yield {}
    else:
        with servers.running(servers.MinIO) as minio:
            yield minio.settings()


def count_slowly(chunks):
    """A reader that stalls, so that a server without back-pressure would pile the file up."""
    first = next(chunks)
    time.sleep(3)
    return len(first) + sum(map(len, chunks))


def test_a_download_that_is_cut_short_does_not_pass_for_the_whole_file(server, database, new_key, analyse):
    key = new_key("cut")
    analysis = analyse("cut", key)
    enlarge(server, analysis.result, "provenance.json", 200)

    with (
        rest_client(server, key) as http,
        http.stream("GET", f"/v1/{analysis.name}/files/provenance.json") as body,
    ):
        keys.revoke(database, key)
        with pytest.raises(httpx.RemoteProtocolError):
            body.read()


@pytest.mark.long
def test_two_gigabytes_each_way_add_under_200_mb(tmp_path, study, store):
    size, digest = LARGE_BLOCKS * len(BLOCK), hashlib.sha256()
    for _ in range(LARGE_BLOCKS):
        digest.update(BLOCK)
    described = {"filename": "large", "sha256": digest.hexdigest()}

    with serving(tmp_path, **store) as server, grpc.insecure_channel(server.grpc) as channel:
        key = (tmp_path / "first-key").read_text().strip()
        metadata = list(bearer(key).items())
        with chronotalk.connect(server.grpc, token=key) as client, rest_client(server, key) as http:
            analysis = client.submit(study[0], "trajectory", report=False, **OPTIONS).wait().analysis
            enlarge(server, analysis.result, "provenance.json", LARGE_BLOCKS, **store)
            before = memory_mb(server.process, "VmRSS")

            blocks = (BLOCK for _ in range(LARGE_BLOCKS))
            sent = http.post(f"/v1/{analysis.dataset}/files:upload", params=described, content=blocks)
            assert sent.json()["sizeBytes"] == str(size)
            with http.stream("GET", f"/v1/{analysis.name}/files/provenance.json") as body:
                assert count_slowly(body.iter_raw()) == size

            first = datasets_pb2.UploadFileRequest(parent=analysis.dataset, **described)
            messages = iter([first, *[datasets_pb2.UploadFileRequest(data=BLOCK)] * LARGE_BLOCKS])
            assert (
                datasets_pb2_grpc.DatasetsServiceStub(channel)
                .UploadFile(messages, metadata=metadata)
                .size_bytes
                == size
            )
            request = results_pb2.DownloadFileRequest(name=analysis.name, path="provenance.json")
            parts = results_pb2_grpc.ResultsServiceStub(channel).DownloadFile(request, metadata=metadata)
            assert count_slowly(part.data for part in parts) == size

            added = memory_mb(server.process, "VmHWM") - before
            client.delete_dataset(analysis.dataset)
    print(f"The server's peak rose by {added:.0f} MB.")
    assert added < 200
