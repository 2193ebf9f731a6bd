"""Small studies with a known answer."""

import anndata
import numpy as np
import pandas as pd

OPTIONS = {"edge_key": "edge", "position_key": "position"}
FLAGS = ["--edge-key", "edge", "--position-key", "position"]


def planted_study(n_cells=300, n_pairs=8, seed=0):
    """Log-scale noise on edges a, b and c, where L0 on a and R0 on b rise together. Returns it and its pair list."""
    rng = np.random.default_rng(seed)
    cells = pd.DataFrame(
        {
            "edge": rng.choice(["a", "b", "c"], n_cells),
            "position": rng.random(n_cells).round(2),
            "arm": rng.choice(["control", "treated"], n_cells),
        },
        index=[f"cell{number}" for number in range(n_cells)],
    )
    pairs = pd.DataFrame(
        {side: [f"{side[0].upper()}{n}" for n in range(n_pairs)] for side in ("ligand", "receptor")}
    )
    values = np.log1p(rng.poisson(0.7, (n_cells, 2 * n_pairs)) * rng.uniform(0.8, 1.2, (n_cells, 1)))
    values[:, 0] += (cells.edge == "a") * 3 * cells.position
    values[:, n_pairs] += (cells.edge == "b") * 3 * cells.position
    genes = pd.DataFrame(index=[*pairs.ligand, *pairs.receptor])
    return anndata.AnnData(values.astype(np.float32), cells, genes), pairs


def write_planted_study(folder, **shape):
    """The same, as ``study.h5ad`` and ``pairs.csv``."""
    study, pairs = planted_study(**shape)
    study.write_h5ad(folder / "study.h5ad")
    pairs.to_csv(folder / "pairs.csv", index=False)
    return folder / "study.h5ad", folder / "pairs.csv"
