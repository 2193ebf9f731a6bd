#!/usr/bin/env python3
"""Write a synthetic study shaped like the TraSig paper's liver organoids.

    workload.py OUT_DIR [--scale 10] [--seed 7] [--noise]

OUT_DIR gets study.h5ad (log-normalised; obs: edge, position, time) and pairs.csv.
At scale 1: 11,083 cells, 1,398 genes, 12 edges, 2,557 pairs, 158,534 tests.
With --noise, expression is independent of edge and position, so every call is false.
"""

import argparse
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
from scipy import sparse

CELLS, LIGANDS, RECEPTORS, PAIRS = 11_083, 707, 691, 2_557
DAY_OF_EDGE = np.array([5, 11, 11, 11, 11, 11, 17, 11, 17, 17, 17, 17])


def simulate_cells(rng: np.random.Generator, n_cells: int) -> pd.DataFrame:
    """Uneven edges, with cells crowding the branch points as they do in real fits."""
    share = rng.dirichlet(np.full(len(DAY_OF_EDGE), 4.0))
    edge = rng.choice(len(DAY_OF_EDGE), n_cells, p=share)
    return pd.DataFrame(
        {
            "edge": pd.Categorical.from_codes(edge, [f"e{i:02d}" for i in range(len(share))]),
            "position": rng.beta(0.6, 0.6, n_cells).round(2),
            "time": DAY_OF_EDGE[edge],
        },
        index=[f"cell{i:07d}" for i in range(n_cells)],
    )


def simulate_expression(rng: np.random.Generator, cells: pd.DataFrame, noise: bool) -> sparse.csr_matrix:
    """Poisson counts whose log-rate drifts along each edge, for half of the genes."""
    edge, position = cells["edge"].cat.codes.to_numpy(), cells["position"].to_numpy()
    columns = []
    for _ in range(LIGANDS + RECEPTORS):
        base = rng.normal(-3.5, 1.9)
        spread = 0.0 if noise or rng.random() < 0.5 else 1.0
        start, end = rng.normal(0, spread, (2, len(DAY_OF_EDGE)))
        rate = np.exp(base + start[edge] * (1 - position) + end[edge] * position)
        values = np.log1p(rng.poisson(rate) * rng.lognormal(0, 0.25, len(cells)))
        columns.append(sparse.csr_matrix(values.astype(np.float32)))
    return sparse.vstack(columns).T.tocsr()


def simulate_pairs(rng: np.random.Generator, ligands: list[str], receptors: list[str]) -> pd.DataFrame:
    """Distinct pairs that use every gene at least once."""
    pairs = {(ligand, receptors[i % len(receptors)]) for i, ligand in enumerate(ligands)}
    while len(pairs) < PAIRS:
        pairs.add((str(rng.choice(ligands)), str(rng.choice(receptors))))
    return pd.DataFrame(sorted(pairs), columns=["ligand", "receptor"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the number of cells")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--noise", action="store_true")
    args = parser.parse_args()

    rng = np.random.default_rng(args.seed)
    ligands = [f"LIG{i:03d}" for i in range(LIGANDS)]
    receptors = [f"REC{i:03d}" for i in range(RECEPTORS)]
    cells = simulate_cells(rng, round(CELLS * args.scale))
    matrix = simulate_expression(rng, cells, args.noise)

    args.out.mkdir(parents=True, exist_ok=True)
    ad.AnnData(matrix, obs=cells, var=pd.DataFrame(index=ligands + receptors)).write_h5ad(
        args.out / "study.h5ad"
    )
    simulate_pairs(rng, ligands, receptors).to_csv(args.out / "pairs.csv", index=False)
    print(
        f"{matrix.shape[0]:,} cells x {matrix.shape[1]:,} genes, {matrix.nnz / np.prod(matrix.shape):.1%} non-zero"
    )


if __name__ == "__main__":
    main()
