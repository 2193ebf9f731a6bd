"""The demo: Trapnell's myoblast time course, cut down to the genes that the methods use."""

import anndata as ad
import numpy as np
import pandas as pd
import rdata
from scipy import sparse

from chronotalk_server import bundled
from chronotalk_server.core.genes import GeneIndex
from scripts.bundle.sources import ROOT, Sources

DEMO = ROOT / "clients/python/chronotalk/demo/myoblasts.h5ad"
_N_VARIABLE = 2800
_N_TARGETS = 100
_MYOGENESIS = ["MYOD1", "MYF5", "MYOG", "MEF2C", "MYH2", "MYH3", "DES", "ID1", "CDK1", "SPHK1"]


def build(sources: Sources) -> None:
    data = sources.r_package("HSMMSingleCell") / "data"
    matrix, genes, cells = (
        rdata.read_rda(data / f"{name}.rda")[name]
        for name in ("HSMM_expr_matrix", "HSMM_gene_annotation", "HSMM_sample_sheet")
    )
    fpkm = (
        matrix.to_pandas().loc[genes.index, cells.index].groupby(genes["gene_short_name"].astype(str)).sum()
    )
    fpkm = fpkm[fpkm.any(axis=1)]
    fpkm = fpkm.iloc[_useful_genes(fpkm, genes.loc[genes["use_for_ordering"], "gene_short_name"])]
    demo = ad.AnnData(
        sparse.csr_matrix(_three_digits(fpkm.to_numpy().T)),
        obs=pd.DataFrame(
            {
                "hours": cells["Hours"].astype(int).to_numpy(),
                "media": pd.Categorical(cells["Media"].astype(str).to_numpy(object)),
                "monocle_state": pd.Categorical(cells["State"].astype(str).to_numpy(object)),
                "monocle_pseudotime": cells["Pseudotime"].to_numpy(float),
            },
            index=[str(cell) for cell in cells.index],
        ),
        var=pd.DataFrame(index=[str(gene) for gene in fpkm.index]),
        uns={"organism": "human", "scale": "FPKM", "source": "Trapnell et al. 2014, GSE52529"},
    )
    demo.write_h5ad(DEMO, compression="gzip", compression_opts=9)


def _useful_genes(fpkm: pd.DataFrame, ordering_genes: pd.Series) -> np.ndarray:
    """Every listed ligand and receptor, each pathway's top targets, and the genes that vary most."""
    wanted = [
        *ordering_genes,
        *_MYOGENESIS,
        *bundled.progeny_targets().groupby("pathway").head(_N_TARGETS)["gene"],
    ]
    for name in bundled.PAIR_LISTS:
        wanted += "_".join(bundled.pair_list(name)[["ligand", "receptor"]].to_numpy().ravel()).split("_")
    found = GeneIndex.of(fpkm.index).locate(wanted)
    variable = np.argsort(-np.log1p(fpkm.to_numpy()).var(axis=1), kind="stable")[:_N_VARIABLE]
    return np.union1d(found[found >= 0], variable)


def _three_digits(values: np.ndarray) -> np.ndarray:
    """Round to 11 significant bits, far finer than the assay, so that the file compresses."""
    mantissa, exponent = np.frexp(values)
    return np.ldexp(np.round(mantissa * 2048) / 2048, exponent).astype(np.float32)
