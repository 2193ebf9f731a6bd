"""Run one other tool on a folder's study.h5ad and pairs.csv, from reading them to writing its tables.

This script is for the peers' interpreter, and imports nothing of Chronotalk's. Each tool is given
the pair list, so none downloads one. Edges meet when they share a time, where the tool can be told so.
"""

import argparse
from pathlib import Path

import anndata
import pandas as pd


def meeting_edges(study: anndata.AnnData) -> pd.DataFrame:
    edges = study.obs[["edge", "time"]].drop_duplicates().astype(str)
    both = edges.rename(columns={"edge": "source"}).merge(edges.rename(columns={"edge": "target"}))
    return both[["source", "target"]]


def run_liana(study: anndata.AnnData, pairs: pd.DataFrame, n_perms: int, out: Path) -> None:
    import liana

    table = liana.mt.cellphonedb(
        study,
        groupby="edge",
        resource=pairs,
        groupby_pairs=meeting_edges(study),
        n_perms=n_perms,
        use_raw=False,
        inplace=False,
    )
    table.to_csv(out / "liana.csv", index=False)


def run_squidpy(study: anndata.AnnData, pairs: pd.DataFrame, n_perms: int, out: Path) -> None:
    import squidpy

    tables = squidpy.gr.ligrec(
        study,
        "edge",
        interactions=pairs.set_axis(["source", "target"], axis=1),
        clusters=list(meeting_edges(study).itertuples(index=False, name=None)),
        n_perms=n_perms,
        use_raw=False,
        copy=True,
        show_progress_bar=False,
    )
    for name in ("means", "pvalues"):
        tables[name].sparse.to_dense().to_csv(out / f"squidpy_{name}.csv")


def run_fastccc(study: anndata.AnnData, pairs: pd.DataFrame, out: Path) -> None:
    """Its single mean-based test, which is quicker than its combination of sixteen."""
    import fastccc

    # It reads a list only as CellPhoneDB's tables.
    genes = pd.Index(pairs.stack().unique())
    ids = range(len(genes))
    tables = {
        "interaction": {
            "id_cp_interaction": [f"pair{number}" for number in pairs.index],
            "multidata_1_id": genes.get_indexer(pairs["ligand"]),
            "multidata_2_id": genes.get_indexer(pairs["receptor"]),
        },
        "gene": {"hgnc_symbol": genes, "protein_id": ids},
        "protein": {"id_protein": ids, "protein_multidata_id": ids},
        "complex": {"complex_multidata_id": []},
        "complex_composition": {"complex_multidata_id": [], "protein_multidata_id": []},
    }
    for name, columns in tables.items():
        pd.DataFrame(columns).to_csv(out / f"{name}_table.csv", index=False)
    fastccc.statistical_analysis_method(str(out), None, study, meta_key="edge", save_path=str(out))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", choices=["liana", "squidpy", "fastccc"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--n-perms", type=int, default=1000, help="both tools that permute default to 1,000")
    args = parser.parse_args()
    study, pairs = anndata.read_h5ad(args.folder / "study.h5ad"), pd.read_csv(args.folder / "pairs.csv")
    if args.tool == "fastccc":
        run_fastccc(study, pairs, args.out)
    else:
        {"liana": run_liana, "squidpy": run_squidpy}[args.tool](study, pairs, args.n_perms, args.out)


if __name__ == "__main__":
    main()
