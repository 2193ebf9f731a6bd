"""Rebuild the report's copies of Observable Plot and D3, and their licences, from npm's packages."""

import subprocess
import tarfile
import tempfile
from pathlib import Path

VENDOR = Path(__file__).parents[1] / "services/chronotalk_server/results/report/vendor"
BUNDLES = {"d3@7.9.2": "d3.min.js", "@observablehq/plot@0.6.19": "plot.umd.min.js"}


def main() -> None:
    licences = []
    with tempfile.TemporaryDirectory() as folder:
        for package, bundle in BUNDLES.items():
            archive = subprocess.check_output(["npm", "pack", "--silent", package], cwd=folder, text=True)
            with tarfile.open(Path(folder, archive.strip())) as files:
                files.extractall(folder, filter="data")
            (VENDOR / bundle).write_bytes(Path(folder, "package/dist", bundle).read_bytes())
            licences.append(f"{package}\n\n{Path(folder, 'package/LICENSE').read_text()}")
    (VENDOR / "LICENSE.txt").write_text("\n\n".join(licences))


if __name__ == "__main__":
    main()
