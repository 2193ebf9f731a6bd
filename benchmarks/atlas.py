"""A simulated study shaped unlike the workload: raw counts of 30,000 real and made-up genes on a deep tree."""

from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

from chronotalk_server import bundled

N_GENES, MOLECULES, N_SAMPLES = 30_000, 2_000, 8


def gene_names() -> list[str]:
    pairs = bundled.pair_list("default")
    listed = {gene for side in [*pairs["ligand"], *pairs["receptor"]] for gene in side.split("_")}
    real = sorted(listed | set(bundled.progeny_targets()["gene"]))
    return real + [f"GENE{number}" for number in range(N_GENES - len(real))]


def write_atlas(path: Path, n_cells: int, n_edges: int, seed: int) -> None:
    """Edge ``e`` follows edge ``(e - 1) // 2``, and each cell draws its molecules from a mix of the two."""
    rng = np.random.default_rng(seed)
    edge = np.sort(rng.integers(n_edges, size=n_cells))
    position, sample = rng.random(n_cells), rng.integers(N_SAMPLES, size=n_cells)
    log_rates = [rng.normal(0, 2, N_GENES)]
    blocks = []
    for own in range(n_edges):
        before = log_rates[(own + 1) // 2]
        log_rates.append(before + rng.normal(0, 1.5, N_GENES) * (rng.random(N_GENES) < 0.1))
        places = position[edge == own]
        start, end = (
            rng.choice(N_GENES, (len(places), MOLECULES), p=np.exp(rates) / np.exp(rates).sum())
            for rates in (before, log_rates[-1])
        )
        genes = np.where(rng.random(start.shape) < places[:, None], end, start).ravel()
        rows = np.arange(len(places) + 1) * MOLECULES
        blocks.append(
            sparse.csr_matrix((np.ones(len(genes), np.float32), genes, rows), (len(places), N_GENES))
        )
        blocks[-1].sum_duplicates()
    cells = pd.DataFrame(
        {
            "edge": [f"e{number}" for number in edge],
            "position": position,
            "day": np.log2(edge + 1).astype(int),
            "sample": [f"s{number}" for number in sample],
            "arm": np.where(sample % 2, "treated", "control"),
        },
        index=[f"cell{number}" for number in rng.permutation(n_cells)],
    )
    anndata.AnnData(sparse.vstack(blocks, "csr"), cells, pd.DataFrame(index=gene_names())).write_h5ad(path)
