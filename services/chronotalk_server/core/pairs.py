"""A ligand-receptor list matched to a dataset's genes: the table ``pairs`` of the pairs artifact."""

from itertools import product

import numpy as np
import pandas as pd

from chronotalk_server.core.genes import GeneIndex


def match_pairs(listed: pd.DataFrame, genes: GeneIndex) -> pd.DataFrame:
    """Find each subunit of a list's ``ligand`` and ``receptor``, keeping its order and its ``sources``.

    Rows that come to the same genes, through repeats, old symbols or shared orthologs, become one. A
    row whose gene has several orthologs becomes one for each.

    Returns
    -------
    ``ligand_complex`` and ``receptor_complex``, in the dataset's own names where it has the gene;
    ``ligand_genes`` and ``receptor_genes``, each subunit's column or -1; and ``sources``, joined by ``;``.
    """
    sides = genes.locate_complexes([*listed["ligand"], *listed["receptor"]])
    pairs: dict[object, tuple[dict[str, int], dict[str, int], set[str]]] = {}
    ligands, receptors = sides[: len(listed)], sides[len(listed) :]
    for ligand_forms, receptor_forms, sources in zip(ligands, receptors, listed["sources"], strict=True):
        for ligand, receptor in product(ligand_forms, receptor_forms):
            key = frozenset(ligand), frozenset(receptor)
            pairs.setdefault(key, (ligand, receptor, set()))[2].update(sources.split(";"))
    return pd.DataFrame(
        [
            (
                "_".join(ligand),
                "_".join(receptor),
                [*ligand.values()],
                [*receptor.values()],
                ";".join(sorted(lists)),
            )
            for ligand, receptor, lists in pairs.values()
        ],
        columns=["ligand_complex", "receptor_complex", "ligand_genes", "receptor_genes", "sources"],
    )


def is_complete(pairs: pd.DataFrame) -> np.ndarray:
    """Mark the pairs whose every subunit is in the dataset; shape ``(n_pairs,)``."""
    sides = zip(pairs["ligand_genes"], pairs["receptor_genes"], strict=True)
    return np.array([min(*ligand, *receptor) >= 0 for ligand, receptor in sides], dtype=bool)
