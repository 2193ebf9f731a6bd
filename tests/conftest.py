import os
import subprocess
import sys

import pytest
from hypothesis import settings

import chronotalk

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """No test sees the settings or the cache of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("CHRONOTALK_")]:
            patch.delenv(name)
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or every child process starts slowly
        patch.setenv("CHRONOTALK_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def client():
    with chronotalk.connect() as client:
        yield client


@pytest.fixture(scope="session")
def cli():
    """Runs the command in a new process, and checks its exit status."""

    def run(*arguments, status=0, env=None, cwd=None):
        command = [sys.executable, "-m", "chronotalk", *map(str, arguments)]
        done = subprocess.run(
            command, capture_output=True, text=True, env={**os.environ, **(env or {})}, cwd=cwd
        )
        assert done.returncode == status, done.stderr
        return done

    return run
