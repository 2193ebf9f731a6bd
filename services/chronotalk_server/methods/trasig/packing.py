"""Packing a plan's cells and genes for the kernel, with only the genes and edges still in use."""

import math
from typing import NamedTuple

import numpy as np

from .layout import TILE, Seating, Tiles, bounds, padded, zeros
from .plan import Null, Plan
from .simd import LANES

DENSE_FROM = 0.08
"""The share of cells expressing a gene from which gathering it is faster than scattering it."""

STREAM_FROM = 60_000
"""The number of cells from which a tile outgrows the cache, and gathering most of it is slow."""

FEW_EDGES = 2.5
"""Where genes are wanted on fewer edges than this, on average, each edge gets tiles of its own."""


class FixedPoint(NamedTuple):
    """A plan's non-zero values as integers, in the plan's order."""

    values: np.ndarray
    seats: np.ndarray
    unit: np.ndarray  # (n_genes,) what the integer 1 stands for


def seat_cells(plan: Plan, null: Null) -> Seating:
    """Number the cells in slot order, and group them into the strata of a null."""
    order = np.argsort(plan.slot, kind="stable")
    stratum = plan.strata(null)[order]
    return Seating(
        slot=plan.slot[order].astype(np.uint32),
        slot_bounds=bounds(np.bincount(plan.slot, minlength=plan.windows.n_slots)).astype(np.uint64),
        members=np.argsort(stratum, kind="stable").astype(np.uint32),
        stratum_bounds=bounds(np.bincount(stratum)).astype(np.uint64),
    )


def to_fixed_point(plan: Plan) -> FixedPoint:
    """Round each gene as finely as 16 bits a value and 31 bits a window's sum allow."""
    n_values = np.diff(plan.gene_bounds)
    highest = np.zeros(len(n_values))
    highest[n_values > 0] = np.maximum.reduceat(plan.values, plan.gene_bounds[:-1][n_values > 0])
    ceiling = min(2**16 - 1, (2**31 - 1) // max(int(plan.window_sizes.max()), 1))
    # A power of two keeps whole numbers exact, and so keeps the ties between their sums.
    unit = np.ldexp(1.0, np.frexp(np.maximum(highest, 1e-30) / ceiling)[1]).astype(np.float32)
    scaled = np.repeat(1 / unit, n_values)
    scaled *= plan.values
    seat = np.argsort(np.argsort(plan.slot, kind="stable")).astype(np.uint32)
    return FixedPoint(np.rint(scaled, out=scaled).astype(np.uint16), seat[plan.value_cells], unit)


def partners_in_use(plan: Plan, tests: np.ndarray) -> np.ndarray:
    """Which profiles a mask of tests needs, shape ``(n_partners, n_edges)``."""
    wanted = np.zeros(plan.folds.shape, dtype=bool)
    for source, target, pairs in zip(plan.source, plan.target, tests, strict=True):
        wanted[plan.ligand[pairs], source] = wanted[plan.receptor[pairs], target] = True
    return wanted


def assign_lanes(plan: Plan, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Deal the genes behind the wanted profiles to the lanes of tiles.

    Returns
    -------
    Each lane's gene, the edges on which it is wanted, shape ``(n_lanes, n_edges)``, and the number
    of dense tiles.
    """
    n_values, n_edges = np.diff(plan.gene_bounds), len(plan.track)
    partner, edge = np.nonzero(wanted)
    on_edges = np.zeros((len(n_values), n_edges), dtype=bool)
    on_edges[plan.subunits[partner], edge[:, None]] = True
    genes = np.flatnonzero(on_edges.any(axis=1))
    common = n_values >= DENSE_FROM * len(plan.slot)
    if on_edges.sum() < min(FEW_EDGES, n_edges / 4) * len(genes):
        edge, genes = np.nonzero(on_edges.T)
        on_edges = edge[:, None] == np.arange(n_edges)
    else:
        on_edges = on_edges[genes]
    # Genes that are wanted on the same edges share a tile, which can then skip the others.
    order = np.lexsort([*np.logical_xor.accumulate(on_edges, axis=1).T[::-1], ~common[genes]])
    return genes[order], on_edges[order], math.ceil(common[genes].sum() / TILE)


def pack_genes(plan: Plan, fixed: FixedPoint, wanted: np.ndarray) -> tuple[Tiles, np.ndarray]:
    """Pack the genes behind the wanted profiles into tiles.

    Returns
    -------
    The tiles, and the row of each wanted profile. Like `wanted`, that has shape ``(n_partners, n_edges)``.
    """
    genes, on_edges, n_dense = assign_lanes(plan, wanted)
    n_tiles, n_edges = math.ceil(len(genes) / TILE), len(plan.track)
    width = math.ceil(len(plan.window_first) / LANES) * LANES

    lane, edge = np.nonzero(on_edges)
    gene_row = np.zeros((len(fixed.unit), n_edges), dtype=np.int64)
    gene_row[genes[lane], edge] = 1 + np.arange(len(lane))
    row_starts = zeros((n_tiles, n_edges, TILE), np.int64)
    row_starts[lane // TILE, edge, lane % TILE] = gene_row[genes[lane], edge] * width

    row = gene_row[plan.subunits[:, 0]]
    is_complex = (plan.subunits != plan.subunits[:, :1]).any(axis=1, keepdims=True)
    partner, its_edge = np.nonzero(wanted & is_complex)
    row[partner, its_edge] = 1 + len(lane) + np.arange(len(partner))
    complexes = np.column_stack([row[partner, its_edge], gene_row[plan.subunits[partner], its_edge[:, None]]])

    dense = zeros((n_dense, len(plan.slot), TILE), np.uint16)
    places, values = [np.empty(0, np.uint32)], [np.empty(0, np.uint16)]
    for tile in range(n_tiles):
        place, value = _entries(plan, fixed, genes[tile * TILE : (tile + 1) * TILE])
        if tile < n_dense:
            dense[tile].put(place, value)
        else:
            order = np.argsort(place)
            places.append(place[order])
            values.append(value[order])

    tile_edges = np.asarray(row_starts.any(axis=2))
    tiles = Tiles(
        dense=dense,
        sparse_places=np.concatenate(places),
        sparse_values=np.concatenate(values),
        sparse_bounds=bounds([0] * n_dense + [len(place) for place in places[1:]]).astype(np.uint64),
        unit=padded(fixed.unit[genes], (n_tiles * TILE,), np.float32).reshape(n_tiles, TILE),
        wanted=tile_edges,
        streamed=(np.arange(n_tiles) < n_dense)
        & (tile_edges.mean(axis=1) > 0.5)
        & (len(plan.slot) >= STREAM_FROM),
        row_starts=row_starts,
        complexes=np.ascontiguousarray(complexes),
        row_edges=np.concatenate([[0], edge, its_edge]),
        track=plan.track.astype(np.uint32),
        window_first=padded(plan.window_first, (width,), np.uint32),
        window_stop=padded(plan.window_stop, (width,), np.uint32),
        inverse_size=padded(1 / np.maximum(plan.window_sizes, 1), (n_edges, width), np.float32),
    )
    return tiles, row


def _entries(plan: Plan, fixed: FixedPoint, genes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The non-zero values of one tile's genes, after their places in a cells by lanes table."""
    runs = [slice(*plan.gene_bounds[gene : gene + 2]) for gene in genes]
    places = [fixed.seats[run] * TILE + lane for lane, run in enumerate(runs)]
    return np.concatenate(places), np.concatenate([fixed.values[run] for run in runs])
