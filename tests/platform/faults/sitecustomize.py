"""Faults on demand, for any Python process that has this folder on its path. The product knows nothing of them."""

import os
import resource
import signal
import sys
import time
from pathlib import Path

POISON = b"This file crashes whoever reads it."


def _on_event(event, arguments):
    if event != "open" or not isinstance(arguments[0], str | Path) or "/scratch/" not in str(arguments[0]):
        return
    path, mode = Path(arguments[0]), arguments[1]
    hold = Path(os.environ["CHRONOTALK_HOME"], "hold")
    if path.name == "manifest.json" and mode == "w" and hold.exists():
        # A stage has stored its files, and not yet the manifest that makes them count.
        hold.rename(hold.with_name("held"))
        while hold.with_name("held").exists():
            time.sleep(0.05)
    elif mode == "r" and path.name != "upload" and path.is_file() and path.stat().st_size == len(POISON):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.kill(os.getpid(), signal.SIGSEGV)


if __name__ == "sitecustomize":
    sys.addaudithook(_on_event)
