"""Rebuild the bundled data. Needs Debian 12's apt-get and dpkg-deb, pip, and the rdata package."""

import argparse
import tempfile
from pathlib import Path

from scripts.bundle import gene_names, gene_sets, myoblasts, pair_lists
from scripts.bundle.sources import Sources

# In order: the later parts read the earlier ones' gene names.
PARTS = {"genes": gene_names, "pairs": pair_lists, "sets": gene_sets, "demo": myoblasts}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="rebuild just this part")
    parser.add_argument("--downloads", type=Path, help="a folder that keeps the packages between runs")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sources = Sources(args.downloads or Path(scratch))
        for name, part in PARTS.items():
            if name in (args.only or PARTS):
                part.build(sources)


main()
