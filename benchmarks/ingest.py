"""Reading the user's file: the survey and matrix stages together, beside a library that only loads it.

Each figure is the CPU time of a new process after its start-up, so it includes the imports that the
job itself needs. ``--large`` adds a million cells by 20,000 genes, which needs 25 GB of disk.
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import ONE_THREAD, print_table, run, workload
from benchmarks.stages import Ingest

ROWS_AT_ONCE = 1000


def random_counts(rng: np.random.Generator, n_cells: int, n_genes: int, share: float) -> np.ndarray:
    draws = rng.random((n_cells, n_genes), dtype=np.float32)
    return np.where(draws < share, np.ceil(draws * (8 / share)), 0).astype(np.float32)


def write_h5ad(path: Path, n_cells: int, n_genes: int, share: float, dense: bool = False) -> None:
    """Counts of cells whose ids are out of order, as real barcodes are; written without holding them."""
    import h5py
    from anndata.io import sparse_dataset, write_elem
    from scipy import sparse

    rng = np.random.default_rng(0)
    block = random_counts(rng, ROWS_AT_ONCE, n_genes, share)
    with h5py.File(path, "w") as file:
        write_elem(file, "obs", pd.DataFrame(index=[f"cell{i}" for i in rng.permutation(n_cells)]))
        write_elem(file, "var", pd.DataFrame(index=[f"gene{i}" for i in range(n_genes)]))
        if dense:
            write_elem(file, "X", np.tile(block, (n_cells // ROWS_AT_ONCE, 1)))
            return
        rows = sparse.csr_matrix(block)
        write_elem(file, "X", rows, dataset_kwargs={"indptr_dtype": "int64"})
        for _ in range(n_cells // ROWS_AT_ONCE - 1):
            sparse_dataset(file["X"]).append(rows[rng.permutation(ROWS_AT_ONCE)])


def write_csv(path: Path, n_cells: int, n_genes: int, share: float) -> None:
    block = random_counts(np.random.default_rng(0), 100, n_cells, share).astype(int)
    lines = [",".join(map(str, row)) for row in block.tolist()]
    with path.open("w") as file:
        file.write(",".join(["gene", *(f"cell{i}" for i in range(n_cells))]) + "\n")
        file.writelines(f"gene{i},{lines[i % len(lines)]}\n" for i in range(n_genes))


def cases(large: bool) -> Iterator[tuple[str, str, Callable[[Path], object]]]:
    """Each input's description, file name and writer."""
    for name, scale in ("the usual workload", 1), ("ten times its cells", 10):
        yield name, "x.h5ad", lambda path, scale=scale: path.symlink_to(workload(scale) / "study.h5ad")
    yield (
        "dense, 10,000 x 5,000",
        "x.h5ad",
        partial(write_h5ad, n_cells=10_000, n_genes=5000, share=0.2, dense=True),
    )
    yield "10,000 x 30,000 at 7%", "x.h5ad", partial(write_h5ad, n_cells=10_000, n_genes=30_000, share=0.07)
    yield (
        "CSV, 20,000 genes x 3,000 cells",
        "x.csv",
        partial(write_csv, n_cells=3000, n_genes=20_000, share=0.1),
    )
    for n_cells in (100_000, 1_000_000) if large else ():
        yield (
            f"{n_cells:,} x 20,000 at 5%",
            "x.h5ad",
            partial(write_h5ad, n_cells=n_cells, n_genes=20_000, share=0.05),
        )


def time_one(job: str, path: Path) -> None:
    start, n_values = time.process_time(), 0
    if job == "ours":
        ingest = Ingest(path.parent / "home", path)
        ingest.store_matrix()
        n_values = ingest.artifacts["matrix"].summary["n_values"]
    elif path.suffix == ".csv":
        pd.read_csv(path, index_col=0)
    else:
        import anndata

        anndata.read_h5ad(path)
    print(json.dumps([time.process_time() - start, n_values]))


def measure(name: str, filename: str, write: Callable[[Path], object]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, filename)
        write(path)
        child = partial(run, sys.executable, "-m", "benchmarks.ingest", "--time", env=ONE_THREAD)
        ours = child("ours", path)
        seconds, n_values = json.loads(ours.output)
        fits = path.stat().st_size < 2 << 30
        loading = f"{json.loads(child('load', path).output)[0]:.2f}" if fits else "not run"
    per_value = f"{1e9 * seconds / n_values:.0f}"
    return [name, f"{n_values:,}", f"{seconds:.2f}", per_value, f"{ours.peak_mb:,.0f}", loading]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--time", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.time:
        time_one(args.time[0], Path(args.time[1]))
        return
    print_table(
        [
            "Input",
            "Non-zeros",
            "CPU s",
            "ns a non-zero (target: no growth)",
            "Peak MB (target: under 8,000)",
            "anndata or pandas, loading only, CPU s",
        ],
        (measure(*case) for case in cases(args.large)),
    )


if __name__ == "__main__":
    main()
