"""Starts real ``chronotalk serve`` processes on free loopback ports."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

COMMAND = [sys.executable, "-m", "chronotalk"]


@dataclass
class Server:
    process: subprocess.Popen
    env: dict
    output: str
    """Standard output, up to the line that says that it is ready."""
    log: Path

    @property
    def grpc(self):
        """host:port"""
        return self._announced("gRPC")

    @property
    def rest(self):
        """http://host:port"""
        return self._announced("REST")

    @property
    def metrics(self):
        return self._announced("metrics")

    def command(self, *arguments):
        """Run another command with the server's settings, and return its standard output."""
        done = subprocess.run([*COMMAND, *arguments], env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def new_key(self, project="default", role="write"):
        return self.command("keys", "create", "--project", project, "--role", role).strip()

    def _announced(self, what):
        return re.search(rf"{what} at ([^\s,]+)", self.output)[1]


@contextmanager
def serving(home, *arguments, **settings):
    """Yield a `Server` once it is ready. ``limits__cells=5`` sets ``CHRONOTALK_LIMITS__CELLS``."""
    home.mkdir(parents=True, exist_ok=True)
    env = os.environ | {
        f"CHRONOTALK_{name.upper()}": str(v) for name, v in {"home": home, **settings}.items()
    }
    command = [*COMMAND, "serve", "--grpc-port", "0", "--http-port", "0", *map(str, arguments)]
    log = home / "serve.log"
    with (
        log.open("a") as errors,
        subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=errors, text=True) as process,
    ):
        try:
            output = ""
            while "is ready" not in output:
                line = process.stdout.readline()
                assert line, log.read_text()
                output += line
            yield Server(process, env, output, log)
        finally:
            process.terminate()
            try:
                process.wait(60)
            finally:
                process.kill()
