"""Studies that strain the figures."""

import anndata
import numpy as np
import pandas as pd

ODD_NAMES = ["</script>", "=1+1", "$x_$", "../a", "β-cell"]
ODD_GENES = ["<img src=x>", "=SUM(A1)", "$y^$", "SEPT1", "_hidden", *(f"G{number}" for number in range(19))]


def branching_study(edges, n_cells, genes, seed=0):
    """Counts that drift along the named edges of a binary tree. Returns the study, its tree and its pairs."""
    rng = np.random.default_rng(seed)
    edge, position = rng.integers(len(edges), size=n_cells), rng.random(n_cells).round(2)
    cells = pd.DataFrame(
        {
            "edge": np.array(edges)[edge],
            "position": position,
            "day": np.log2(edge + 1).astype(int),
            "arm": rng.choice(["<b>control", "treated/1"], n_cells),
            "mouse": rng.integers(3, size=n_cells),
        },
        index=[f"cell{number}" for number in range(n_cells)],
    )
    cells["mouse"] = cells["arm"] + cells["mouse"].astype(str)
    start, end = rng.normal(0, 1, (2, len(edges), len(genes)))
    rate = np.exp(start[edge] * (1 - position[:, None]) + end[edge] * position[:, None])
    values = np.log1p(rng.poisson(rate) * rng.uniform(0.8, 1.2, (n_cells, 1))).astype(np.float32)
    study = anndata.AnnData(values, cells, pd.DataFrame(index=genes), obsm={"X_umap": np.log(rate[:, :2])})
    tree = pd.DataFrame({"edge": edges, "parent": [None, *(edges[n // 2] for n in range(len(edges) - 1))]})
    half = len(genes) // 2
    return study, tree, pd.DataFrame({"ligand": genes[:half], "receptor": genes[half : 2 * half]})


def lagging_study(lag=0.25, n_cells=1200, n_pairs=8):
    """Each ligand peaks once on the edge ``early``, and its receptor `lag` later on the edge ``late``."""
    rng = np.random.default_rng(0)
    cells = pd.DataFrame({"edge": rng.choice(["early", "late"], n_cells), "position": rng.random(n_cells)})
    cells.index = cells.index.astype(str)
    pairs = pd.DataFrame(
        {"ligand": [f"L{n}" for n in range(n_pairs)], "receptor": [f"R{n}" for n in range(n_pairs)]}
    )
    clock = (cells.position - lag * (cells.edge == "late")).to_numpy()[:, None]
    bumps = 3 * np.exp(-(((clock - np.linspace(0.15, 0.6, n_pairs)) / 0.1) ** 2))
    values = np.tile(bumps, 2) + rng.uniform(0.1, 0.5, (n_cells, 2 * n_pairs))
    return anndata.AnnData(values, cells, pd.DataFrame(index=[*pairs.ligand, *pairs.receptor])), pairs
