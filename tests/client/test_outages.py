"""The client against a server that is killed and started again while it talks to it."""

import socket
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import grpc
import pandas as pd
import pytest

import chronotalk
from chronotalk import uploads
from tests.serving import serving
from tests.studies import OPTIONS, write_planted_study


class Relay(socketserver.ThreadingTCPServer):
    """One address for each life of a server, which it restarts once `bytes_left` more have gone through."""

    daemon_threads = True

    def __init__(self, home):
        super().__init__(("127.0.0.1", 0), None)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.bytes_left, self.n_starts = float("inf"), 0
        self.lives, self.home = ExitStack(), home
        self._start()

    def restart(self):
        self.bytes_left = float("inf")
        self._server.process.kill()
        self._start()

    def finish_request(self, request, _):
        host, port = self._server.grpc.split(":")
        with suppress(OSError), socket.create_connection((host, port)) as upstream:
            threading.Thread(target=self._pass, args=(request, upstream), daemon=True).start()
            self._pass(upstream, request)

    def _start(self):
        self.n_starts += 1
        self._server = self.lives.enter_context(serving(self.home, lease_seconds=3, shutdown_seconds=0))

    def _pass(self, source, target):
        with suppress(OSError):
            while data := source.recv(4096):
                self.bytes_left -= len(data)
                if self.bytes_left < 0:
                    self.restart()
                    break
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)


@pytest.fixture(scope="module")
def relay(tmp_path_factory):
    with Relay(tmp_path_factory.mktemp("server")) as relay, relay.lives:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield relay
        relay.shutdown()


def test_an_upload_a_watch_and_a_download_each_ride_out_a_restart(relay, client, tmp_path, monkeypatch):
    path, pairs = write_planted_study(tmp_path, n_cells=3000)
    options = {"resource": pairs, "n_perms": 20_000, "report": False, **OPTIONS}
    monkeypatch.setattr(uploads, "CHUNK_BYTES", 2**14)

    def restart_while_scoring(analysis):
        if analysis.progress.stage == "scoring" and relay.n_starts == 2:
            relay.restart()

    with chronotalk.connect(relay.address, token=(relay.home / "first-key").read_text()) as remote:
        relay.bytes_left = path.stat().st_size // 2
        job = remote.submit(path, **options)
        assert relay.n_starts == 2
        job.wait(restart_while_scoring)
        assert relay.n_starts == 3
        relay.bytes_left = sum(file.size_bytes for file in job.analysis.result.files) // 2
        result = job.result()
        assert relay.n_starts == 4
        assert len(list(remote.jobs())) == 1

    pd.testing.assert_frame_equal(result.interactions, client.analyze(path, **options).interactions)


@pytest.mark.parametrize("code", [grpc.StatusCode.INTERNAL, grpc.StatusCode.UNKNOWN])
def test_a_call_that_a_proxy_resets_is_made_again(code):
    failures = [code]

    def list_nothing(_, call):
        return call.abort(failures.pop(), "Received RST_STREAM") if failures else b""

    proxy = grpc.server(ThreadPoolExecutor(1))
    handlers = {"ListAnalyses": grpc.unary_unary_rpc_method_handler(list_nothing)}
    proxy.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler("chronotalk.v1.AnalysesService", handlers)]
    )
    port = proxy.add_insecure_port("127.0.0.1:0")
    proxy.start()
    try:
        with chronotalk.connect(f"127.0.0.1:{port}") as remote:
            assert list(remote.jobs()) == [] and not failures
    finally:
        proxy.stop(0)
