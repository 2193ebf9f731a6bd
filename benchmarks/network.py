"""SoptSC and PIDC on one core, beside direct NumPy versions and the originals' recorded times.

``--large`` adds all 12 pairs of the direct SoptSC, and PIDC on 5,000 genes and on 100,000 cells.
"""

import argparse
import math
import sys
import tracemalloc
from collections.abc import Iterator
from itertools import chain

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks.direct import direct_pidc, direct_soptsc
from benchmarks.measure import cpu_seconds, print_table, run, scaled_to_this_machine
from chronotalk_server.methods.pidc import pidc, strongest_edges
from chronotalk_server.methods.pidc.binning import bayesian_blocks
from chronotalk_server.methods.soptsc import gather_signals, group_signalling

JULIA_SECONDS = 484
"""NetworkInference.jl on 1,000 genes and 1,000 cells."""
OCTAVE_SECONDS = 4.3
"""Sha et al.'s SoptSC on one pair and 1,000 cells."""

# With no ligand or receptor in two pairs, no work is shared between them.
PAIRS = [((pair,), (12 + pair,)) for pair in range(12)]
UP, DOWN = 24, 25

Row = tuple[str, str, str]


def signalling_cells(n_cells: int) -> tuple[sparse.csc_array, np.ndarray]:
    """Continuous values, detected in 70% of cells (the up targets in 95%), in four groups."""
    rng = np.random.default_rng(0)
    values = np.log1p(rng.gamma(2, 2, (26, n_cells))).astype(np.float32)
    for gene, row in enumerate(values):
        row[rng.random(n_cells) > (0.95 if gene == UP else 0.7)] = 0
    return sparse.csc_array(values.T), rng.integers(4, size=n_cells)


def soptsc(values: sparse.csc_array, groups: np.ndarray, n_bootstrap: int = 0) -> np.ndarray:
    return group_signalling(
        gather_signals(values, PAIRS, [UP], [DOWN]), groups, n_bootstrap=n_bootstrap
    ).per_pair


def soptsc_rows(large: bool) -> Iterator[Row]:
    values, groups = signalling_cells(10_000)
    dense, direct = values.toarray().astype(float), []
    n_timed = 12 if large else 3

    def by_matrix() -> None:
        for (ligand,), (receptor,) in PAIRS[:n_timed]:
            direct.append(direct_soptsc(*dense[:, [ligand, receptor, UP, DOWN]].T, groups))

    baseline = cpu_seconds(by_matrix, 1) * 12 / n_timed
    error = np.abs(soptsc(values, groups)[:n_timed] - direct).max()
    yield f"SoptSC, direct, 12 pairs, 10,000 cells ({n_timed} timed)", f"{baseline:.1f} s", ""
    yield "SoptSC, largest difference from direct", f"{error:.0e}", "under 1e-6"

    seconds = {}
    for n_cells in (1_000, 100_000, 1_000_000):
        cells = signalling_cells(n_cells)
        seconds[n_cells] = cpu_seconds(lambda cells=cells: soptsc(*cells), 1)
    octave = 12 * scaled_to_this_machine(OCTAVE_SECONDS)
    yield "SoptSC, 12 pairs, 1,000 cells", f"{octave / seconds[1_000]:,.0f} x faster than the original", ""
    million = seconds[1_000_000]
    yield (
        "SoptSC, 12 pairs, 1,000,000 cells",
        f"{million:.1f} s, {million / baseline:.2f} x direct at 10,000",
        "at most 1 x",
    )
    yield "SoptSC, 100,000 to 1,000,000 cells", f"{million / seconds[100_000]:.1f} x the time", "about 10 x"

    n_bootstrap = 200 if large else 0
    tracemalloc.start()
    spent = cpu_seconds(lambda: soptsc(*cells, n_bootstrap), 1)
    peak = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    yield (
        f"SoptSC, 1,000,000 cells, {n_bootstrap} bootstrap samples",
        f"{peak:,.0f} MB beyond the data, {spent:.0f} s traced",
        "under 1 GB",
    )


def log_counts(n_cells: int, n_genes: int) -> np.ndarray:
    """Log-normalised counts, about a third of them zero. Genes look alike however many there are."""
    rng = np.random.default_rng(0)
    depth = rng.lognormal(0, 0.3, (n_cells, 1))
    counts = rng.poisson(depth * rng.gamma(2, 1, (n_cells, n_genes)) * rng.lognormal(0, 1, n_genes))
    return np.log1p(3 * counts / depth)


def continuous(n_cells: int, n_genes: int) -> np.ndarray:
    """Modules of five genes that each follow one hidden factor, alternately normal and log-normal."""
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(n_genes // 5, n_cells)).repeat(5, axis=0)
    values = factors * rng.uniform(0.2, 1, (n_genes, 1)) + rng.normal(size=(n_genes, n_cells))
    values[::2] = np.exp(values[::2] / 2)
    return values.T


def pidc_seconds(values: np.ndarray, repeats: int = 1) -> float:
    return cpu_seconds(lambda: pidc(values), repeats)


def pidc_rows(large: bool) -> Iterator[Row]:
    values = log_counts(1_000, 200)
    values = values[:, pidc(values).informative]
    ratio = cpu_seconds(lambda: direct_pidc(values), 1) / pidc_seconds(values, 3)
    yield "PIDC, 200 genes x 1,000 cells", f"{ratio:,.0f} x faster than direct", ""

    seconds, julia = pidc_seconds(log_counts(1_000, 1_000), 3), scaled_to_this_machine(JULIA_SECONDS)
    yield (
        "PIDC, 1,000 genes x 1,000 cells",
        f"{seconds:.2f} s, {julia / seconds:,.0f} x faster than the original",
        "at least 200 x",
    )

    n_genes = 5_000 if large else 2_000
    cost = run(sys.executable, "-m", "benchmarks.network", "--one-network", n_genes)
    allowed = (n_genes / 1_000) ** 2 * math.log(n_genes) / math.log(1_000)
    yield (
        f"PIDC, 1,000 to {n_genes:,} genes",
        f"{float(cost.output) / seconds:.1f} x the time",
        f"at most {allowed:.1f} x",
    )
    yield f"PIDC, {n_genes:,} genes, whole process", f"{cost.peak_mb:,.0f} MB", "under 2 GB at 5,000"

    n_genes = 200 if large else 50
    few, many = (pidc_seconds(continuous(n_cells, n_genes)) for n_cells in (10_000, 100_000))
    yield (
        f"PIDC, {n_genes} continuous genes, 100,000 cells",
        f"{many:.1f} s, {many / few:.1f} x that of 10,000",
        "about 10 x at most",
    )
    yield from approximation_rows(100_000 if large else 20_000)


def exact_pidc(values: np.ndarray) -> np.ndarray:
    """The weights with every bin edge tried, however many cells there are."""
    bins = []
    for gene in values.T:
        edges = bayesian_blocks(*np.unique(gene, return_counts=True), most_exact=len(gene))
        bins.append(np.digitize(gene, edges[1:-1]))
    # Equal-width bins narrower than 1 keep whole numbers apart, so these bins are used as they are.
    return pidc(np.transpose(bins), discretiser="width", n_bins=np.max(bins) + 1).weights


def approximation_rows(n_cells: int) -> Iterator[Row]:
    """What trying only some bin edges does to the weights; for scale, what losing a few cells does."""
    values = continuous(n_cells, 30)
    exact = exact_pidc(values)
    for case, weights in [
        ("approximate bins", pidc(values).weights),
        ("exact bins without 1% of the cells", exact_pidc(values[n_cells // 100 :])),
    ]:
        changes = np.abs(weights - exact)[np.triu_indices(30, 1)]
        tops = [set(zip(*strongest_edges(each, 60)[:2], strict=True)) for each in (weights, exact)]
        measured = (
            f"weights (0 to 2) move by {np.median(changes):.3f} at the median and {changes.max():.3f} at most; "
            f"{len(tops[0] & tops[1])} of the top 60 edges stay"
        )
        yield f"PIDC, 30 genes x {n_cells:,} cells, {case}", measured, ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true")
    parser.add_argument(
        "--one-network", type=int, metavar="GENES", help="time one PIDC run, in its own process"
    )
    arguments = parser.parse_args()
    with threadpool_limits(1):
        pidc(continuous(100, 5))
        if arguments.one_network:
            print(pidc_seconds(log_counts(1_000, arguments.one_network)))
            return
        # PIDC goes first, since a child process inherits its parent's peak memory.
        rows = chain(pidc_rows(arguments.large), soptsc_rows(arguments.large))
        print_table(["Case", "Measured", "Target"], rows)


if __name__ == "__main__":
    main()
