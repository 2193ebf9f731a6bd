"""Gives numba and matplotlib somewhere to write when the installation or the user's home is read-only."""

import os
import sys
from pathlib import Path


def place_library_caches(home: Path) -> None:
    if not os.access(Path(__file__).parent, os.W_OK):
        folder = os.environ.setdefault("NUMBA_CACHE_DIR", str(home / "numba"))
        if numba := sys.modules.get("numba"):  # a notebook has usually imported it already
            numba.config.CACHE_DIR = folder
    if not os.access(os.path.expanduser("~"), os.W_OK):  # noqa: PTH111, as Path.home raises where there is none
        os.environ.setdefault("MPLCONFIGDIR", str(home / "matplotlib"))
