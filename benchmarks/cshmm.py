"""CSHMM's speed at the size of the TraSig paper's data, or with ``--accuracy`` its recovery of known trees."""

import argparse
import time
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.cshmm_simulation import PAPER, ROBUST, Simulation, recovery, simulate
from benchmarks.measure import cpu_seconds, print_table
from chronotalk_server.methods import cshmm
from chronotalk_server.methods.cshmm.em import iterate

N_CELLS, N_GENES = 11_083, 5_000
TWELVE_EDGES = (-1, 0, 0, 1, 1, 2, 2, 3, 4, 5, 6, 6)
N_SEEDS = 20

Row = tuple[str, ...]


def paper_sized(dropout: float, n_cells: int = N_CELLS) -> Simulation:
    return simulate(0, dropout=dropout, parents=TWELVE_EDGES, n_cells=n_cells, n_genes=N_GENES)


def iteration_seconds(data: Simulation, settings: cshmm.Settings) -> float:
    """The mean CPU time of the second to fourth iterations; the first includes the set-up."""
    fits = iterate(data.expression, data.start(data.parent), replace(settings, iterations=4), seed=0)
    return float(np.diff([time.process_time() for _ in fits]).mean())


def product_seconds() -> float:
    """Every cell against the mean at every position of every edge, as one float32 product."""
    random = np.random.default_rng(0)
    cells = random.random((N_CELLS, N_GENES), np.float32)
    means = random.random((N_GENES, len(TWELVE_EDGES) * (PAPER.grid + 1)), np.float32)
    return cpu_seconds(lambda: cells @ means)


def peak_megabytes(data: Simulation) -> float:
    tracemalloc.start()
    cshmm.fit(data.expression, data.start(data.parent), replace(PAPER, iterations=2), seed=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def speed(scale: int) -> Iterator[Row]:
    product = product_seconds()

    def against_product(name: str, seconds: float, target: str) -> Row:
        return name, f"{seconds:.2f} s, {seconds / product:.2f} times the product", target

    yield f"The float32 product, {N_CELLS:,} cells x {N_GENES:,} genes x 12 edges", f"{product:.2f} s", ""
    target = "at most 2 times"
    yield against_product(
        "An iteration, paper's model, no zeros", iteration_seconds(paper_sized(0), PAPER), target
    )
    small = paper_sized(0.9)
    seconds = iteration_seconds(small, PAPER)
    yield against_product("An iteration, paper's model, 90% zeros", seconds, target)
    yield against_product("An iteration, robust model, 90% zeros", iteration_seconds(small, ROBUST), "")
    large = paper_sized(0.9, scale * N_CELLS)
    growth = iteration_seconds(large, PAPER) / seconds
    yield (
        f"An iteration with {scale} times the cells",
        f"{growth:.1f} times as long",
        f"at most {scale} times",
    )
    yield (
        f"The fit's peak memory with 1 and {scale} times the cells",
        f"{peak_megabytes(small):,.0f} and {peak_megabytes(large):,.0f} MB",
        f"under the larger matrix if dense, {scale * N_CELLS * N_GENES * 4 / 1e6:,.0f} MB",
    )


def accuracy() -> Iterator[Row]:
    def wrong_parent(data: Simulation, seed: int) -> cshmm.Start:
        return data.start(data.with_wrong_parent(seed))

    cases: list[tuple[str, float, Callable[[Simulation, int], cshmm.Start]]] = [
        ("k-means with 1, 2 and 4 clusters", 0, lambda data, _: data.clustered_start((1, 2, 4))),
        ("k-means choosing the numbers", 0, lambda data, _: data.clustered_start()),
        ("noisy labels", 0, lambda data, _: data.start()),
        ("noisy labels, 30% dropout", 0.3, lambda data, _: data.start()),
        ("noisy labels, 50% dropout", 0.5, lambda data, _: data.start()),
        ("one wrong parent", 0, wrong_parent),
        ("one wrong parent, 30% dropout", 0.3, wrong_parent),
    ]
    for name, dropout, make_start in cases:
        truths = [simulate(seed, dropout=dropout) for seed in range(N_SEEDS)]
        runs = [(truth, make_start(truth, seed)) for seed, truth in enumerate(truths)]
        for model, settings in ("robust", ROBUST), ("paper", PAPER):
            found = [
                recovery(data, cshmm.fit(data.expression, start, settings, seed=0)) for data, start in runs
            ]
            scores = np.array([(each.ari, each.within_edge, each.overall) for each in found]).T
            spreads = (f"{np.median(values):.3f} ({values.min():.3f})" for values in scores)
            yield name, model, *spreads, f"{sum(each.tree_right for each in found)} of {N_SEEDS}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--accuracy", action="store_true", help="median (and worst) over 20 simulations")
    parser.add_argument("--large", action="store_true", help="grow the cells tenfold, not fourfold")
    options = parser.parse_args()
    with threadpool_limits(1):
        if options.accuracy:
            print_table(
                ["Start", "Model", "ARI", "Order on an edge", "Order overall", "Tree right"], accuracy()
            )
        else:
            print_table(["CSHMM, one core", "Figure", "Target"], speed(10 if options.large else 4))


if __name__ == "__main__":
    main()
