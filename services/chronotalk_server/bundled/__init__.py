"""Reference data that ships with the package. `data/NOTICE.md` gives each file's source and licence."""

from functools import cache
from pathlib import Path
from typing import Literal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

PAIR_LISTS = ("default", "ramilowski2015", "connectomedb2020", "cellphonedb", "embrace")

_DATA = Path(__file__).parent / "data"


@cache
def _table(name: str) -> pa.Table:
    with pq.ParquetFile(_DATA / f"{name}.parquet") as file:
        return file.read(use_threads=False)


def pair_list(name: str) -> pd.DataFrame:
    """One of `PAIR_LISTS`: ``ligand``, ``receptor`` and ``sources``.

    Symbols are human; ``_`` joins a complex's subunits and ``;`` the lists that hold a pair.
    """
    pairs = _table("pairs").to_pandas()
    return pairs[pairs["list"] == name].drop(columns="list").reset_index(drop=True)


def progeny_targets() -> pd.DataFrame:
    """PROGENy's 500 best human targets of 14 pathways, best first within each.

    Columns: ``pathway``, ``gene``, ``weight`` (positive if the pathway turns the gene up), ``pvalue``.
    """
    return _table("progeny").to_pandas()


def go_biological_process() -> pd.DataFrame:
    """GO terms of 5 to 2,000 human genes: ``term`` (its id), ``name`` and ``genes`` (an array)."""
    return _table("go_biological_process").to_pandas()


def human_names() -> pa.Table:
    """Each upper-cased ``name``, current or old, with every current ``symbol`` that it may mean."""
    return _table("human_names")


def mouse_names() -> pa.Table:
    """Each ``mouse`` symbol with its ``human`` orthologs, surest first, or with an empty one."""
    return _table("mouse_names")


def ensembl_ids(organism: Literal["human", "mouse"]) -> pa.Table:
    """The ``number`` in each named gene's Ensembl id, and its ``symbol``."""
    return _table(f"ensembl_{organism}")
