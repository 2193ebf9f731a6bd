"""GO biological processes, and PROGENy's signed pathway targets."""

import bz2

import numpy as np
import pandas as pd
import rdata

from scripts.bundle.sources import Sources, save

_SET_SIZES = (5, 2000)
_TARGETS_PER_PATHWAY = 500


def build(sources: Sources) -> None:
    save("go_biological_process", _biological_processes(sources))
    save("progeny", _progeny(sources))


def _biological_processes(sources: Sources) -> pd.DataFrame:
    """One row a term, with the genes of its child terms included."""
    members = sources.query(
        "org.Hs.eg.db",
        "select distinct go_id, symbol from gene_info join go_bp_all using (_id) order by 1, 2",
    )
    genes = members.groupby("go_id")["symbol"].agg(list).rename("genes").reset_index()
    terms = sources.query("GO.db", "select go_id, term as name from go_term order by 1").merge(genes)
    return terms[terms["genes"].map(len).between(*_SET_SIZES)].rename(columns={"go_id": "term"})


def _progeny(sources: Sources) -> pd.DataFrame:
    data = sources.r_package("progeny") / "data"
    start, length = rdata.read_rds(data / "Rdata.rdx")["variables"]["model_human_full"]
    # An entry of R's lazy-load database: four bytes of length, one naming the codec, then the object.
    packed = (data / "Rdata.rdb").read_bytes()[start + 5 : start + length]
    model = rdata.conversion.convert(rdata.parser.parse_data(bz2.decompress(packed), extension=".rds"))
    model = model.astype({"gene": str, "pathway": str}).sort_values(["pathway", "p.value", "gene"])
    top = model.groupby("pathway").head(_TARGETS_PER_PATHWAY)
    return pd.DataFrame(
        {
            "pathway": top["pathway"],
            "gene": top["gene"],
            "weight": top["weight"].astype(np.float32),
            "pvalue": top["p.value"].astype(np.float64),
        }
    )
