"""Laying a plan out in memory for the kernel, with only the genes, edges and tests still in use."""

import math

import numpy as np

from . import warps
from .kernel import CURVE, STRIP, TILE, Scratch, Seating, Tests, Tiles
from .plan import Null, Plan
from .simd import LANES

DENSE_FROM = 1 / 20
"""The share of cells expressing a gene from which gathering it is faster than scattering it."""

MAX_BLOCK = 8
CACHE_LINE = 64


def _zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, dtype=np.uint8)
    skip = -memory.ctypes.data % CACHE_LINE
    return memory[skip : skip + size].view(dtype).reshape(shape)


def _padded(array: np.ndarray, shape: tuple[int, ...], dtype: type) -> np.ndarray:
    padded = _zeros(shape, dtype)
    padded[tuple(slice(n) for n in array.shape)] = array
    return padded


def _bounds(counts: np.ndarray | list[int]) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def _width(plan: Plan) -> int:
    return -(-len(plan.window_first) // LANES) * LANES


def seat_cells(plan: Plan, null: Null) -> Seating:
    """Number the cells in slot order, and group them into the strata of a null."""
    order = np.argsort(plan.slot, kind="stable")
    stratum = plan.strata(null)[order]
    return Seating(
        slot=plan.slot[order].astype(np.uint32),
        slot_bounds=_bounds(np.bincount(plan.slot, minlength=plan.windows.n_slots)).astype(np.uint64),
        members=np.argsort(stratum, kind="stable").astype(np.uint32),
        stratum_bounds=_bounds(np.bincount(stratum)).astype(np.uint64),
    )


def partners_in_use(plan: Plan, tests: np.ndarray) -> np.ndarray:
    """Which profiles a mask of tests needs, shape ``(n_partners, n_edges)``."""
    edge_pair, pair = np.nonzero(tests)
    wanted = np.zeros(plan.folds.shape, dtype=bool)
    wanted[plan.ligand[pair], plan.source[edge_pair]] = True
    wanted[plan.receptor[pair], plan.target[edge_pair]] = True
    return wanted


def pack_genes(plan: Plan, wanted: np.ndarray) -> tuple[Tiles, np.ndarray]:
    """Pack the genes behind the wanted profiles into tiles.

    Returns
    -------
    The tiles, and the row of each wanted profile. Like `wanted`, that has shape ``(n_partners, n_edges)``.
    """
    n_cells, n_edges, width = len(plan.slot), len(plan.track), _width(plan)
    n_values = np.diff(plan.gene_bounds)
    partner, edge = np.nonzero(wanted)
    gene_wanted = np.zeros((len(n_values), n_edges), dtype=bool)
    gene_wanted[plan.subunits[partner], edge[:, None]] = True
    genes = np.flatnonzero(gene_wanted.any(axis=1))
    genes = genes[np.argsort(-n_values[genes], kind="stable")]
    n_tiles = -(-len(genes) // TILE)

    gene_row = np.zeros(gene_wanted.shape, dtype=np.int64)
    gene_row[genes] = np.cumsum(gene_wanted[genes]).reshape(-1, n_edges) * gene_wanted[genes]
    row_starts = _padded(gene_row[genes] * width, (n_tiles * TILE, n_edges), np.int64)
    row_starts = row_starts.reshape(n_tiles, TILE, n_edges).mT.copy()

    row = gene_row[plan.subunits[:, 0]]
    partner, edge = np.nonzero(wanted & (plan.subunits != plan.subunits[:, :1]).any(axis=1, keepdims=True))
    row[partner, edge] = gene_wanted.sum() + 1 + np.arange(len(partner))
    complexes = np.column_stack([row[partner, edge], gene_row[plan.subunits[partner], edge[:, None]]])

    per_lane = _padded(n_values[genes], (n_tiles * TILE,), np.int64)
    n_dense = int((per_lane.reshape(-1, TILE).mean(axis=1) >= DENSE_FROM * n_cells).sum())
    per_lane[: n_dense * TILE] = 0
    tiles = Tiles(
        dense=_zeros((n_dense, n_cells, TILE), np.uint16),
        sparse_cells=np.empty(per_lane.sum(), dtype=np.uint32),
        sparse_values=np.empty(per_lane.sum(), dtype=np.uint16),
        sparse_bounds=_bounds(per_lane).astype(np.uint64),
        unit=_zeros((n_tiles, TILE), np.float32),
        wanted=row_starts.any(axis=2),
        row_starts=row_starts,
        complexes=np.ascontiguousarray(complexes),
        track=plan.track.astype(np.uint32),
        window_first=_padded(plan.window_first, (width,), np.uint32),
        window_stop=_padded(plan.window_stop, (width,), np.uint32),
        inverse_size=_padded(1 / np.maximum(plan.window_sizes, 1), (n_edges, width), np.float32),
    )
    _fill(tiles, plan, genes)
    return tiles, row


def row_edges(tiles: Tiles) -> np.ndarray:
    """The edge of each row."""
    edges = np.zeros(1 + np.count_nonzero(tiles.row_starts) + len(tiles.complexes), dtype=np.int64)
    edges[tiles.row_starts // len(tiles.window_first)] = np.arange(len(tiles.track))[:, None]
    edges[tiles.complexes[:, 0]] = edges[tiles.complexes[:, 1]]
    return edges


def _fill(tiles: Tiles, plan: Plan, genes: np.ndarray) -> None:
    """Write each gene in fixed point, as finely as 16 bits a value and 31 bits a window's sum allow."""
    seat = np.argsort(np.argsort(plan.slot, kind="stable"))
    ceiling = min(2**16 - 1, (2**31 - 1) // max(int(plan.window_sizes.max()), 1))
    for i, gene in enumerate(genes):
        entries = slice(plan.gene_bounds[gene], plan.gene_bounds[gene + 1])
        values, cells = plan.values[entries], seat[plan.value_cells[entries]]
        # A power of two keeps whole numbers exact, and so keeps the ties between their sums.
        unit = math.ldexp(1, math.frexp(float(values.max(initial=1e-30)) / ceiling)[1])
        tile, lane = divmod(i, TILE)
        tiles.unit[tile, lane] = unit
        if tile < len(tiles.dense):
            tiles.dense[tile, :, lane][cells] = np.rint(values / unit)
        else:
            entries = slice(tiles.sparse_bounds[i], tiles.sparse_bounds[i + 1])
            tiles.sparse_cells[entries], tiles.sparse_values[entries] = cells, np.rint(values / unit)


def _strips(sender: np.ndarray, receiver: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Group tests that share a ligand's row, giving the strips and each test's place among their scores."""
    order = np.argsort(sender, kind="stable")
    n_tests = np.bincount(sender)
    n_strips = -(-n_tests // STRIP)
    padding = STRIP * _bounds(n_strips) - _bounds(n_tests)
    place = np.empty(len(sender), dtype=np.int64)
    place[order] = np.arange(len(sender)) + padding[sender[order]]
    strips = np.zeros((n_strips.sum(), 1 + STRIP), dtype=np.uint32)
    strips[:, 0] = np.repeat(np.arange(len(n_tests)), n_strips)
    strips[place // STRIP, 1 + place % STRIP] = receiver
    return strips, place


def arrange_tests(
    plan: Plan,
    edge_pair: np.ndarray,
    ends: np.ndarray,
    warp: np.ndarray,
    centred: np.ndarray,
    counted: np.ndarray,
) -> tuple[Tests, np.ndarray]:
    """Arrange comparisons for the kernel, given their two rows and each edge pair's warp."""
    warped = warp[edge_pair] != warps.IDENTITY
    edges = np.stack([plan.source[edge_pair[warped]], plan.target[edge_pair[warped]]])
    smoothed_rows, first_use = np.unique(ends[:, warped], return_index=True)
    warped_pairs = np.unique(edge_pair[warped])

    place = np.empty(len(edge_pair), dtype=np.int64)
    unwarped, place[~warped] = _strips(*ends[:, ~warped])
    strips, curves = [unwarped], [np.empty((0, 2), dtype=np.int64)]
    for i, which in enumerate(warped_pairs):
        batch = edge_pair == which
        (sent, sender), (received, receiver) = (np.unique(end, return_inverse=True) for end in ends[:, batch])
        spline = np.searchsorted(smoothed_rows, np.concatenate([sent, received]))
        curves.append(np.column_stack([spline, np.repeat([2 * i, 2 * i + 1], [len(sent), len(received)])]))
        own, own_place = _strips(sender, len(sent) + receiver)
        place[batch] = own_place + STRIP * sum(map(len, strips))
        strips.append(own)

    bases = warps.bases(warp[warped_pairs]).swapaxes(0, 1).reshape(-1, warps.N_SPLINES, warps.N_POINTS)
    arranged = Tests(
        strips=np.concatenate(strips),
        strip_bounds=_bounds([len(batch) for batch in strips]),
        centred=centred.astype(np.uint32),
        counted=_padded(counted, (len(plan.track), _width(plan)), np.float32),
        smoothed=np.column_stack([smoothed_rows, edges.ravel()[first_use]]).astype(np.uint32),
        smoothers=_padded(plan.smoothers(), (len(plan.track), _width(plan), LANES), np.float32),
        curves=np.concatenate(curves).astype(np.uint32),
        curve_bounds=_bounds([len(batch) for batch in curves]),
        bases=_padded(bases, (len(bases), warps.N_SPLINES, CURVE), np.float32),
    )
    return arranged, place


def allocate(tiles: Tiles, tests: Tests, n_slots: int, n_rows: int, n_perms: int) -> Scratch:
    """Working memory for one call of the kernel."""
    n_cells, width = tiles.dense.shape[1], len(tiles.window_first)
    # A longer block reads the tiles from memory less often, but pushes the rows out of cache.
    block = int(np.clip(tiles.dense.nbytes // (2 * n_rows * width * 4), 1, min(MAX_BLOCK, n_perms)))
    return Scratch(
        cell_in_seat=_zeros((block, n_cells), np.uint32),
        slot_of_cell=_zeros((block, n_cells), np.uint32),
        deck=_zeros((n_cells,), np.uint32),
        sums=_zeros((n_slots, TILE), np.int32),
        running=_zeros((tiles.track.shape[1] + 1, TILE), np.int32),
        means=_zeros((width, TILE), np.float32),
        rows=_zeros((block, n_rows, width), np.float32),
        splines=_zeros((len(tests.smoothed), LANES), np.float32),
        curves=_zeros((int(np.diff(tests.curve_bounds).max()), CURVE), np.float32),
        scores=_zeros((len(tests.strips) * STRIP,), np.float32),
    )


def permutation_seconds(plan: Plan, tests: np.ndarray) -> float:
    """A rough cost of one permutation on one core, for sizing tasks without looking at a clock."""
    wanted, n_cells = partners_in_use(plan, tests), len(plan.slot)
    n_values = np.diff(plan.gene_bounds)[np.unique(plan.subunits[wanted.any(axis=1)])]
    summing = np.minimum(n_values, DENSE_FROM * n_cells).sum() * (1 if n_cells < 200_000 else 3)
    averaging = 15 * (len(n_values) + TILE) * len(plan.track)
    comparing = 2 * tests.sum() + 10 * tests[plan.warp != warps.IDENTITY].sum()
    refitting = np.isfinite(plan.least_gain) @ (
        2e5 + 6e3 * (len(plan.guides) or plan.tested.sum(axis=1)) * np.ones(len(tests))
    )
    return float(5 * n_cells + summing + averaging + comparing + refitting) * 1e-9
