"""The data of the page, packed by column. ``page/data.js`` reads it back."""

import base64
import json
import struct
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from chronotalk.plot.data import EXPRESSION_STEPS, PROFILE_STEPS, FigureData
from chronotalk.result import Result

MOST_TESTS = 200_000
MOST_ROWS = 10_000
MOST_CURVES = 20_000
BROWSED = (
    *("interactions", "conditions", "baselines", "enrichment", "edge_pairs", "edge_centrality", "edges"),
    *("states", "transitions", "paths", "markers", "transition_genes", "group_markers", "marker_enrichment"),
    *(
        "signalling",
        "centrality",
        "signalling_pairs",
        "target_marker",
        "multilayer_edges",
        "grn",
        "synchrony",
    ),
    *("treatment_centrality", "treatment_overlap", "treatment_target_marker"),
)
"""The tables that the page offers, in order. Those with a row for each cell are not among them."""
DRAWN = "tree", "colours", "multilayer_places", "top_calls"


@dataclass(frozen=True)
class Payload:
    text: str
    """Base64 of the deflated bytes: the length of a JSON header, the header, then the arrays that it points to."""
    left_out: list[str]


def pack(part: Result) -> Payload:
    data, packer = FigureData(part), _Packer()
    left_out: list[str] = []
    share = max(len(part.splits), 1)
    tables = {name: _rows_of(name, data[name], share, left_out) for name in BROWSED if name in data}
    places = data["sample"].filter(["edge", "tree_x", "tree_y", "embedding_x", "embedding_y"])
    content: dict[str, Any] = {
        "tables": {name: packer.table(table) for name, table in tables.items()},
        "drawn": {name: packer.table(data[name]) for name in DRAWN if name in data}
        | {"sample": packer.table(places)},
        "nodeKind": data.node_kind,
        "sampleNote": data.sample_note,
    }
    if "multilayer_edges" in data:
        content["drawn"]["links"] = packer.table(
            data["multilayer_edges"][["source", "target", "kind", "weight"]]
        )
    if "profiles" in data:
        curves = _first_curves(
            data.arrays("profiles"), tables["interactions"], MOST_CURVES // share, left_out
        )
        content["profiles"] = packer.arrays(curves) | {"nSteps": PROFILE_STEPS}
    if has_gene_view(data):
        expression = data.arrays("expression")
        content["expression"] = packer.arrays(expression) | {"nSteps": EXPRESSION_STEPS}
        if len(expression["genes"]) < (n_genes := data.summary("survey")["n_genes"]):
            left_out.append(
                f"{len(expression['genes']):,} of {n_genes:,} genes can be looked up: "
                "the ligands, receptors, targets and markers."
            )
    if data.sample_note:
        left_out.append(
            f"Dots are a random {len(places):,} of "
            f"{data['sample']['n_cells'].iloc[0]:,} cells. Tests and profiles use them all."
        )
    return Payload(packer.finish(content), left_out)


def has_gene_view(data: FigureData) -> bool:
    return "expression" in data and ("tree" in data or "embedding_x" in data["sample"])


def _rows_of(name: str, table: pd.DataFrame, share: int, left_out: list[str]) -> pd.DataFrame:
    most = MOST_ROWS
    if name == "interactions":
        most, tested = MOST_TESTS // share, table["status"] == "tested"
        if not tested.all():
            left_out.append(
                f"The {(~tested).sum():,} pairs that were not tested are only in interactions.csv, with the reason."
            )
        table = table[tested].drop(columns="status")
    if len(table) <= most:
        return table
    left_out.append(
        f"The page holds {most:,} of the {len(table):,} rows of {name}, the leading ones; {name}.csv has all."
    )
    if "group" in table:
        return table.groupby("group", sort=False).head(most // table["group"].nunique())
    called = table.filter(regex="significant$|^in_step$").any(axis=1).to_numpy()
    return table.iloc[np.sort(np.argsort(~called, kind="stable")[:most])]


def _first_curves(
    curves: dict[str, np.ndarray], tests: pd.DataFrame, most: int, left_out: list[str]
) -> dict[str, np.ndarray]:
    """Keep the curves that the leading tests need."""
    if len(curves["heights"]) <= most:
        return curves
    partners, edges = pd.Index(curves["partners"]), pd.Index(curves["edges"])
    tests = tests.iloc[np.argsort(~(tests["significant"] | tests["in_step"]).to_numpy(), kind="stable")]
    needed = [
        curves["rows"][partners.get_indexer(tests[partner]), edges.get_indexer(tests[edge])]
        for partner, edge in (("ligand_complex", "source"), ("receptor_complex", "target"))
    ]
    kept = pd.unique(np.column_stack(needed).ravel())[:most]
    left_out.append(
        f"The page holds the {len(kept):,} of {len(curves['heights']):,} profiles that the leading tests need."
    )
    rows = pd.Index(kept).get_indexer(curves["rows"].ravel()).astype(np.int32)
    return curves | {"rows": rows, "steps": curves["steps"][kept], "heights": curves["heights"][kept]}


class _Packer:
    def __init__(self) -> None:
        self._bytes = bytearray()

    def array(self, values: np.ndarray) -> Any:
        if values.dtype.kind == "U":
            return values.tolist()
        values = values.astype(np.uint8) if values.dtype == bool else values
        self._bytes += bytes(
            -len(self._bytes) % 8
        )  # a typed array must start at a multiple of its item's size
        reference = {"$array": values.dtype.name, "offset": len(self._bytes), "length": values.size}
        self._bytes += values.tobytes()
        return reference

    def arrays(self, named: dict[str, np.ndarray]) -> dict[str, Any]:
        return {name: self.array(values) for name, values in named.items()}

    def table(self, table: pd.DataFrame) -> dict[str, Any]:
        return {
            "length": len(table),
            "columns": {name: self._column(values) for name, values in table.items()},
        }

    def _column(self, values: pd.Series) -> dict[str, Any]:
        if values.dtype == bool:
            return {"kind": "flag", "values": self.array(values.to_numpy())}
        if values.dtype.kind in "iuf":
            numbers = values.to_numpy(np.float64, na_value=np.nan)
            # A long column takes half the room, if that keeps its first seven digits.
            if len(numbers) > MOST_ROWS and np.allclose(
                narrow := numbers.astype(np.float32), numbers, 1e-7, 0, equal_nan=True
            ):
                numbers = narrow
            return {"kind": "number", "values": self.array(numbers)}
        codes, levels = pd.factorize(values.astype(object).where(values.notna(), ""))
        return {
            "kind": "text",
            "levels": [str(level) for level in levels],
            "values": self.array(codes.astype(np.min_scalar_type(len(levels)))),
        }

    def finish(self, content: dict[str, Any]) -> str:
        header = json.dumps(content).encode()
        header += b" " * (-len(header) % 8)
        return base64.b64encode(
            zlib.compress(struct.pack("<Q", len(header)) + header + self._bytes, 1)
        ).decode()
