"""A real Ray cluster on loopback, that calls no other address. Run as a module, this is one of its nodes."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from chronotalk_server.core.scratch import socket_folder
from chronotalk_server.scoring.ray_session import private_environment

START_SECONDS = 120
READY = "The node is up."


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


class RayCluster:
    """A driver needs `address`, and `env` in its environment."""

    def __init__(self, folder):
        self._folder = folder
        self._port = free_port()
        self._nodes = []
        self.address = f"127.0.0.1:{self._port}"
        self.env = private_environment(folder)

    def start_head(self, cpus=1):
        self.head = self._start(
            num_cpus=cpus, gcs_server_port=self._port, include_dashboard=False, temp_dir=str(self._folder)
        )

    def add_worker(self, cpus=1):
        return self._start(num_cpus=cpus, gcs_address=self.address)

    def actors_on(self, node):
        """The node's processes that are permutation actors."""
        found = []
        for process in node.children(recursive=True):
            with suppress(psutil.Error):
                found += [process] if "PermutationActor" in " ".join(process.cmdline()[:1]) else []
        return found

    def kill(self, node):
        """As if its machine had vanished."""
        self._nodes.remove(node)
        with suppress(psutil.NoSuchProcess):
            for process in [node, *node.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        node.wait()

    def stop(self):
        """Kill every node. A new head may then be started at the same address."""
        for node in self._nodes[::-1]:
            self.kill(node)

    def _start(self, **parameters):
        log = self._folder / f"node-{time.monotonic_ns()}.log"
        with log.open("w") as output:
            node = psutil.Popen(
                [sys.executable, "-P", __file__, json.dumps(parameters)],
                env={**os.environ, **self.env, "PYTHONUNBUFFERED": "1", "RAY_TMPDIR": str(self._folder)},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self._nodes.append(node)
        deadline = time.monotonic() + START_SECONDS
        while READY not in log.read_text():
            assert node.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        return node


@contextmanager
def ray_cluster(head_cpus=1):
    with socket_folder() as folder:
        cluster = RayCluster(Path(folder))
        try:
            cluster.start_head(head_cpus)
            yield cluster
        finally:
            cluster.stop()


if __name__ == "__main__":
    # `ray start` refuses to join a cluster that keeps to loopback, so start the node as Ray's own test clusters do.
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    given = json.loads(sys.argv[1])
    fixed = {"num_gpus": 0, "object_store_memory": 200 * 2**20, "min_worker_port": 0, "max_worker_port": 0}
    started = Node(
        RayParams(**given, **fixed, dashboard_agent_listen_port=0), head="gcs_address" not in given
    )
    print(READY)
    signal.pause()
