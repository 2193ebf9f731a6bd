"""QuanTC's speed against the original's, and its growth with the number of cells.

``--large`` goes up to 100,000 cells. ``--accuracy`` compares instead with the published states of the
carcinoma set, and landmarks with the exact method on the myeloid set; docs/quantc.md names both files.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from scipy import sparse

from benchmarks import measure
from benchmarks.quantc_simulation import default_settings, run_numbered, simulate
from chronotalk_server.methods.quantc import QuantcResult

SETS = Path(__file__).resolve().parents[2] / "shared" / "data" / "sets"
CARCINOMA, MYELOID = "scc_emt_pastushenko2018.h5ad", "myeloid_paul2015.h5ad"
ORIGINAL_SECONDS = 320.0
N_GENES, MEAN_COUNT = 3_500, 0.15


def read_counts(path: Path) -> tuple[sparse.csr_array, pd.DataFrame]:
    import anndata

    data = anndata.read_h5ad(path)
    return sparse.csr_array(data.X), data.obs


def log_normalised(counts: sparse.csr_array) -> sparse.csc_array:
    return sparse.csc_array(counts * (1e4 / counts.sum(axis=1))[:, None]).log1p()


def agreement(first: pd.Series, second: pd.Series) -> float:
    """The adjusted Rand index, over the cells that both label."""
    from sklearn.metrics import adjusted_rand_score

    both = pd.concat([first, second], axis=1).dropna().astype(str).to_numpy()
    return float(adjusted_rand_score(*both.T))


def by_row(result: QuantcResult) -> pd.DataFrame:
    return result.memberships.astype({"cell": int}).set_index("cell")


def speed(sets: Path, sizes: tuple[int, ...]) -> Iterator[tuple[str, str, str]]:
    if (sets / CARCINOMA).exists():
        counts, _ = read_counts(sets / CARCINOMA)
        seconds = measure.cpu_seconds(lambda: run_numbered(log_normalised(counts), default_settings()), 2)
        original = measure.scaled_to_this_machine(ORIGINAL_SECONDS)
        figure = f"{original / seconds:.0f}x ({seconds:.2f} s against {original:.0f} s)"
        yield "carcinoma set from raw counts, one core, against the original", figure, "60x"
    else:
        yield "carcinoma set", f"not run: {CARCINOMA} is not in {sets}", "60x"

    times = []
    for n_cells in sizes:
        with tempfile.TemporaryDirectory() as folder:
            cost, found, truth = command_on_simulation(Path(folder), n_cells)
        times.append(cost.cpu_seconds)
        figure = (
            f"{cost.cpu_seconds:.1f} s, {cost.peak_mb:,.0f} MB; "
            f"{found.nunique()} states, ARI {agreement(found, truth):.2f}"
        )
        name = f"the command on {n_cells:,} simulated cells x {N_GENES:,} genes, one core"
        yield name, figure, "under 2,000 MB; 4 states"
    yield (
        f"time at {sizes[-1]:,} over time at {sizes[0]:,}",
        f"{times[-1] / times[0]:.1f}",
        f"at most {sizes[-1] // sizes[0]}",
    )


def command_on_simulation(folder: Path, n_cells: int) -> tuple[measure.Cost, pd.Series, pd.Series]:
    """What ``chronotalk trajectory`` costs from the file on, with each cell's found and true state."""
    import anndata

    simulation = simulate(n_cells, N_GENES, mean_count=MEAN_COUNT, fold=4)
    truth = pd.Series(simulation.state, [f"cell{number}" for number in range(n_cells)], name="truth")
    genes = pd.DataFrame(index=[f"G{number}" for number in range(N_GENES)])
    anndata.AnnData(simulation.values.tocsr(), truth.to_frame(), genes).write_h5ad(folder / "cells.h5ad")
    cost = measure.run(
        *(sys.executable, "-m", "chronotalk", "trajectory", folder / "cells.h5ad", "--out", folder / "out"),
        *("--infer", "quantc", "--scale", "log", "--threads", 1, "--no-report"),
        env=measure.ONE_THREAD | {"CHRONOTALK_HOME": str(folder / "home")},
    )
    return cost, pd.read_csv(folder / "out" / "cells.csv", index_col="cell")["state"], truth


def against_published(sets: Path, n_seeds: int) -> Iterator[tuple[object, ...]]:
    counts, cells = read_counts(sets / CARCINOMA)
    published = cells["quantc_cluster"].reset_index(drop=True)
    for seed in range(n_seeds):
        result = run_numbered(log_normalised(counts), default_settings(seed=seed))
        state, best = by_row(result)["state"], result.paths.iloc[0]
        commonest = pd.crosstab(state, published).idxmax(axis=1)
        path = " > ".join(commonest[best["path"].split(" > ")])
        yield (
            seed,
            len(result.states),
            f"{agreement(state, published):.2f}",
            path,
            f"{best['cell_share']:.0%}",
        )


def against_exact(sets: Path, n_seeds: int) -> Iterator[tuple[object, ...]]:
    counts, _ = read_counts(sets / MYELOID)
    values, n_cells = log_normalised(counts), counts.shape[0]
    exact = by_row(run_numbered(values, default_settings(landmarks=n_cells)))
    yield "exact", 0, exact["state"].nunique(), "", "", "", f"{exact['transition_cell'].mean():.2f}", ""
    runs = [(n_cells, 1), *((landmarks, seed) for landmarks in (2000, 1000) for seed in range(n_seeds))]
    for landmarks, seed in runs:
        found = by_row(run_numbered(values, default_settings(landmarks=landmarks, seed=seed)))
        ours, theirs = found["transition_cell"], exact["transition_cell"]
        figures = (
            agreement(found["state"], exact["state"]),
            found["cpi"].corr(exact["cpi"]),
            found["pseudotime"].corr(exact["pseudotime"], method="spearman"),
            ours.mean(),
            (ours & theirs).sum() / (ours | theirs).sum(),
        )
        name = "exact" if landmarks == n_cells else f"{landmarks:,} landmarks"
        yield name, seed, found["state"].nunique(), *(f"{figure:.2f}" for figure in figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--accuracy", action="store_true")
    parser.add_argument("--sets", type=Path, default=SETS, help="the folder with the two public data sets")
    args = parser.parse_args()
    if args.accuracy:
        measure.print_table(
            ("Seed", "States", "ARI", "Main path", "Its cells"), against_published(args.sets, 10)
        )
        print()
        header = (
            "Run",
            "Seed",
            "States",
            "ARI",
            "CPI r",
            "Pseudotime rho",
            "Transition share",
            "Their Jaccard",
        )
        measure.print_table(header, against_exact(args.sets, 3))
    else:
        sizes = (10_000, 100_000) if args.large else (2_500, 10_000)
        measure.print_table(("QuanTC", "Figure", "Target"), speed(args.sets, sizes))


if __name__ == "__main__":
    main()
