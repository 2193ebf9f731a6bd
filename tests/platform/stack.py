"""The distributed suite on loopback: MinIO, PostgreSQL, Ray, and each service as a process of its own."""

import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from chronotalk_server.suite import SERVICES
from tests import servers
from tests.platform.callers import PROJECT, Gateway
from tests.ray_cluster import ray_cluster
from tests.servers import LOOPBACK, Process, free_port

CHRONOTALK = [sys.executable, "-m", "chronotalk"]
FAULTS = Path(__file__).with_name("faults")


def as_environment(settings):
    return {
        f"CHRONOTALK_{name.upper()}": json.dumps(value) if isinstance(value, dict) else str(value)
        for name, value in settings.items()
    }


def new_key(env, project=PROJECT):
    command = [*CHRONOTALK, "keys", "create", "--project", project]
    return subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def peak_mb(pid):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def start_together(processes, cleanup):
    for process in processes:
        cleanup.callback(process.stop)
        process.launch()
    for process in processes:
        process.wait_until_ready()


class Stack:
    """`processes` go by their service's name; a second replica is such as ``analyses-2``."""

    def __init__(self, folder, cleanup, *, with_ray, replicas, env, settings):
        self.folder = folder
        self.minio = cleanup.enter_context(servers.running(servers.MinIO))
        self.postgres = cleanup.enter_context(servers.running(servers.PostgreSQL))
        self.bucket, self.database_url = self.minio.new_bucket(), self.postgres.new_database()
        self.ray = cleanup.enter_context(ray_cluster()) if with_ray else None
        self.ray_worker = self.ray.add_worker() if with_ray else None

        self._http_port = free_port()
        self._ports = {
            name: [free_port() for _ in range(replicas.get(name, 1))] for name in ("gateway", *SERVICES)
        }
        addresses = {
            name: "ipv4:" + ",".join(f"{LOOPBACK}:{port}" for port in self._ports[name]) for name in SERVICES
        }
        shared = self.minio.settings(self.bucket) | {
            "database_url": self.database_url,
            "suite_token": secrets.token_hex(16),
            "addresses": addresses,
            "allow_plaintext": True,  # a list of addresses is not known to be on loopback
        }
        self._env = os.environ | env | as_environment(shared | settings)
        self.processes = {
            service if number == 1 else f"{service}-{number}": self._process(service, number, port)
            for service, ports in self._ports.items()
            for number, port in enumerate(ports, start=1)
        }
        start_together(self.processes.values(), cleanup)

    @cached_property
    def gateway(self):
        return self.gateway_for(PROJECT)

    def gateway_for(self, project):
        grpc, rest = f"{LOOPBACK}:{self._ports['gateway'][0]}", f"http://{LOOPBACK}:{self._http_port}"
        return Gateway(grpc, rest, new_key(self._env, project), project)

    def home(self, name):
        return Path(self.processes[name].env["CHRONOTALK_HOME"])

    def metric(self, name, sample):
        """The sum of one process's samples of that name."""
        url = f"http://{LOOPBACK}:{self.processes[name].env['CHRONOTALK_METRICS_PORT']}/metrics"
        families = text_string_to_metric_families(httpx.get(url, trust_env=False, timeout=60).text)
        return sum(found.value for family in families for found in family.samples if found.name == sample)

    def revive(self):
        """Start again whatever has died, as an orchestrator would."""
        for process in (self.minio, self.postgres, *self.processes.values()):
            if not process.is_alive:
                process.start()

    def _process(self, service, number, port):
        command = [*CHRONOTALK, "serve", "--service", service, "--host", LOOPBACK, "--grpc-port", port]
        env = self._env | as_environment(
            {"home": self.folder / f"{service}-{number}", "metrics_port": free_port()}
        )
        is_ready = partial(servers.listens, port)
        if service == "gateway":
            command += ["--http-port", self._http_port]
            is_ready = partial(servers.answers, f"http://{LOOPBACK}:{self._http_port}/readyz")
        if service == "scoring" and self.ray:
            env |= self.ray.env | {"CHRONOTALK_RAY": self.ray.address}
        return Process(command, self.folder / f"{service}-{number}.log", is_ready, env)


@contextmanager
def running_stack(folder=None, *, with_ray=True, with_faults=False, replicas=None, **settings):
    """A `Stack`, with its logs in `folder`."""
    with ExitStack() as cleanup:
        folder = folder or Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="chronotalk-test-")))
        path = [str(FAULTS), *filter(None, [os.environ.get("PYTHONPATH")])]
        env = {"PYTHONPATH": os.pathsep.join(path)} if with_faults else {}
        yield Stack(folder, cleanup, with_ray=with_ray, replicas=replicas or {}, env=env, settings=settings)
