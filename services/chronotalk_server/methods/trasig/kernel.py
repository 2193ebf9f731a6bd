"""The permutation kernel: shuffle, sum per slot, average per window, compare.

Expression is held as 16-bit integers, so sums are exact in any order and equal data always tie.
Genes are summed in tiles, one gene to a vector lane. Each tile's profiles are then transposed into
*rows*, one per partner and edge, so that a score is the dot product of two contiguous rows.
layout.py builds the arguments.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from .profiles import FLAT
from .simd import (
    LANES,
    lane_sum,
    lane_sums,
    load,
    maximum,
    minimum,
    multiply_add,
    splat,
    store,
    to_float,
    transpose,
    widen,
)
from .warps import N_POINTS, N_SPLINES

TILE = 2 * LANES
"""Genes summed together: one cell's values fill one cache line."""

STRIP = 4
"""Tests scored together, which share their ligand's row."""

CURVE = -(-N_POINTS // LANES) * LANES
UNSHUFFLED = -1
"""The permutation number that leaves every cell in its place."""

TIE = np.float32(1e-5)
"""A score this close below the observed one, relative to its size, ties with it."""

_POINTS = (np.arange(CURVE) < N_POINTS).astype(np.float32)[None]

compiled = njit(nogil=True, cache=True, error_model="numpy")


class Seating(NamedTuple):
    """Cells are numbered in slot order, so that cell ``i`` is observed in seat ``i``."""

    slot: np.ndarray  # (n_cells,) each seat's slot
    slot_bounds: np.ndarray  # (n_slots + 1,) into the seats
    members: np.ndarray  # (n_cells,) the seats, stratum by stratum
    stratum_bounds: np.ndarray  # (n_strata + 1,) into `members`


class Tiles(NamedTuple):
    """The genes in use, commonest first, and where their profiles go."""

    dense: np.ndarray  # (n_dense_tiles, n_cells, TILE)
    sparse_cells: np.ndarray  # the non-zero values of the other tiles, gene by gene
    sparse_values: np.ndarray
    sparse_bounds: np.ndarray  # (n_tiles * TILE + 1,)
    unit: np.ndarray  # (n_tiles, TILE) what the integer 1 stands for
    wanted: np.ndarray  # (n_tiles, n_edges)
    row_starts: np.ndarray  # (n_tiles, n_edges, TILE) flat offsets; unwanted profiles all go to row 0
    complexes: np.ndarray  # (n, 1 + n_subunits) a complex's row, then its subunits' rows
    track: np.ndarray  # see `Windows`; the next three are padded to whole vectors
    window_first: np.ndarray
    window_stop: np.ndarray
    inverse_size: np.ndarray  # (n_edges, width)


class Tests(NamedTuple):
    """The open tests, in batches: first all that are unwarped, then one for each warped edge pair."""

    strips: np.ndarray  # (n_strips, 1 + STRIP) a ligand's row, then receptors' rows
    strip_bounds: np.ndarray  # (n_batches + 1,)
    centred: np.ndarray  # (n,) the edge of each of the first rows, which are centred; empty for none
    counted: np.ndarray  # (n_edges, width) 1 for the windows that enter a centred row, else 0
    smoothed: np.ndarray  # (n, 2) the row and the edge of each profile that gets a spline
    smoothers: np.ndarray  # (n_edges, width, LANES)
    curves: np.ndarray  # (n, 2) a spline and a basis; a warped batch's strips index its own curves
    curve_bounds: np.ndarray  # (n_batches + 1,)
    bases: np.ndarray  # (n, N_SPLINES, CURVE)


class Scratch(NamedTuple):
    """One thread's working memory, for a block of permutations."""

    cell_in_seat: np.ndarray  # (block, n_cells)
    slot_of_cell: np.ndarray  # (block, n_cells)
    deck: np.ndarray  # (n_cells,)
    sums: np.ndarray  # (n_slots, TILE)
    running: np.ndarray  # (track length + 1, TILE)
    means: np.ndarray  # (width, TILE)
    rows: np.ndarray  # (block, n_rows, width)
    splines: np.ndarray  # (len(smoothed), LANES)
    curves: np.ndarray  # (most curves in a batch, CURVE)
    scores: np.ndarray  # (n_strips * STRIP,) sums of products, of the latest permutation


@compiled
def _mix(state: np.uint64) -> np.uint64:
    """The output function of SplitMix64 (Steele, Lea and Flood 2014)."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@compiled
def _shuffle(
    seating: Seating,
    seed: np.uint64,
    number: int,
    deck: np.ndarray,
    cell_in_seat: np.ndarray,
    slot_of_cell: np.ndarray,
) -> None:
    """Deal each stratum's cells to its seats (Fisher and Yates), by the seed and the number alone."""
    slot, _, members, bounds = seating
    step, half, one = np.uint64(0x9E3779B97F4A7C15), np.uint64(32), np.uint64(1)
    state = _mix(_mix(seed + step) + step * np.uint64(number))
    for stratum in range(len(bounds) - 1):
        first = bounds[stratum]
        for i in range(first, bounds[stratum + 1]):
            state += step
            bits, choices = _mix(state), i - first + one
            drawn = ((bits >> half) * choices + (np.uint32(bits) * choices >> half)) >> half
            j = i if number == UNSHUFFLED else first + drawn
            deck[i] = deck[j]
            deck[j] = members[i]
    for i in range(len(members)):
        cell_in_seat[members[i]] = deck[i]
        slot_of_cell[deck[i]] = slot[members[i]]


@compiled
def _gather(values: np.ndarray, cell_in_seat: np.ndarray, slot_bounds: np.ndarray, sums: np.ndarray) -> None:
    """Sum a tile of common genes per slot, by fetching each seat's cell."""
    for slot in range(len(slot_bounds) - 1):
        total = splat(np.int32(0), TILE)
        for seat in range(slot_bounds[slot], slot_bounds[slot + 1]):
            total = total + widen(load(values, cell_in_seat[seat] * TILE, TILE))
        store(sums, slot * TILE, total)


@compiled
def _scatter(tiles: Tiles, tile: int, slot_of_cell: np.ndarray, sums: np.ndarray) -> None:
    """Sum a tile of rare genes per slot, by sending each non-zero value to its cell's slot."""
    cells, values, bounds = tiles.sparse_cells, tiles.sparse_values, tiles.sparse_bounds
    for slot in range(len(sums)):
        store(sums, slot * TILE, splat(np.int32(0), TILE))
    for lane in range(TILE):
        for entry in range(bounds[tile * TILE + lane], bounds[tile * TILE + lane + 1]):
            sums[slot_of_cell[cells[entry]], lane] += values[entry]


@compiled
def _average(tiles: Tiles, tile: int, scratch: Scratch, rows: np.ndarray) -> None:
    """Turn a tile's sums per slot into its genes' rows."""
    sums, running, means = scratch.sums, scratch.running, scratch.means
    track, first, stop, inverse_size = tiles.track, tiles.window_first, tiles.window_stop, tiles.inverse_size
    wanted, row_starts = tiles.wanted, tiles.row_starts
    unit = load(tiles.unit, tile * TILE, TILE)
    for edge in range(len(track)):
        if not wanted[tile, edge]:
            continue
        # The running sum may wrap around; a window's sum, the difference of two, is still exact.
        total = splat(np.int32(0), TILE)
        for step in range(track.shape[1]):
            total = total + load(sums, track[edge, step] * TILE, TILE)
            store(running, (step + 1) * TILE, total)
        for window in range(len(first)):
            total = load(running, stop[window] * TILE, TILE) - load(running, first[window] * TILE, TILE)
            store(means, window * TILE, to_float(total) * unit * splat(inverse_size[edge, window], TILE))
        for lane in range(0, TILE, LANES):
            genes = (tile * len(track) + edge) * TILE + lane
            for window in range(0, len(first), LANES):
                transpose(means, window * TILE + lane, TILE, rows, row_starts, genes, window)


@compiled
def _take_minima(complexes: np.ndarray, rows: np.ndarray) -> None:
    for i in range(len(complexes)):
        for window in range(0, rows.shape[1], LANES):
            least = load(rows, complexes[i, 1] * rows.shape[1] + window, LANES)
            for subunit in range(2, complexes.shape[1]):
                least = minimum(least, load(rows, complexes[i, subunit] * rows.shape[1] + window, LANES))
            store(rows, complexes[i, 0] * rows.shape[1] + window, least)


@compiled
def _centre(rows: np.ndarray, row: int, counted: np.ndarray, which: int) -> None:
    """Subtract a row's mean from the values that ``counted[which]`` marks. A flat row becomes 0."""
    width = rows.shape[1]
    total = squares = length = zero = splat(np.float32(0), LANES)
    for window in range(0, width, LANES):
        total = total + load(rows, row * width + window, LANES)
        length = length + load(counted, which * width + window, LANES)
    mean = lane_sum(total) / max(lane_sum(length), np.float32(1))
    for window in range(0, width, LANES):
        inside = load(counted, which * width + window, LANES)
        deviation = load(rows, row * width + window, LANES) - splat(mean, LANES) * inside
        squares = multiply_add(deviation, deviation, squares)
        store(rows, row * width + window, deviation)
    if lane_sum(squares) <= lane_sum(length) * (FLAT * mean) ** 2:
        for window in range(0, width, LANES):
            store(rows, row * width + window, zero)


@compiled
def _smooth(tests: Tests, rows: np.ndarray, splines: np.ndarray) -> None:
    """Fit the splines of the profiles that some warp needs."""
    smoothed, smoothers, width = tests.smoothed, tests.smoothers, rows.shape[1]
    for i in range(len(smoothed)):
        row, matrix = smoothed[i, 0], smoothed[i, 1] * width * LANES
        a = b = c = d = splat(np.float32(0), LANES)
        for window in range(0, width, 4):
            at = matrix + window * LANES
            a = multiply_add(splat(rows[row, window], LANES), load(smoothers, at, LANES), a)
            b = multiply_add(splat(rows[row, window + 1], LANES), load(smoothers, at + LANES, LANES), b)
            c = multiply_add(splat(rows[row, window + 2], LANES), load(smoothers, at + 2 * LANES, LANES), c)
            d = multiply_add(splat(rows[row, window + 3], LANES), load(smoothers, at + 3 * LANES, LANES), d)
        store(splines, i * LANES, (a + b) + (c + d))


@compiled
def _warp(wanted: np.ndarray, splines: np.ndarray, bases: np.ndarray, curves: np.ndarray) -> None:
    """Evaluate splines over one edge pair's overlap, with negative values set to 0."""
    zero = splat(np.float32(0), CURVE)
    for i in range(len(wanted)):
        curve = zero
        for k in range(N_SPLINES):
            basis = load(bases, (wanted[i, 1] * N_SPLINES + k) * CURVE, CURVE)
            curve = multiply_add(splat(splines[wanted[i, 0], k], CURVE), basis, curve)
        store(curves, i * CURVE, maximum(curve, zero))


@compiled
def _multiply(rows: np.ndarray, strips: np.ndarray, first: int, stop: int, scores: np.ndarray) -> None:
    """Take the dot products of some strips."""
    width = rows.shape[1]
    for strip in range(np.uint64(first), np.uint64(stop)):
        a = b = c = d = splat(np.float32(0), LANES)
        sender = strips[strip, 0] * width
        to_a, to_b = strips[strip, 1] * width, strips[strip, 2] * width
        to_c, to_d = strips[strip, 3] * width, strips[strip, 4] * width
        for window in range(0, width, LANES):
            sent = load(rows, sender + window, LANES)
            a = multiply_add(sent, load(rows, to_a + window, LANES), a)
            b = multiply_add(sent, load(rows, to_b + window, LANES), b)
            c = multiply_add(sent, load(rows, to_c + window, LANES), c)
            d = multiply_add(sent, load(rows, to_d + window, LANES), d)
        store(scores, np.int64(strip) * STRIP, lane_sums(a, b, c, d))


@compiled
def _score(tests: Tests, rows: np.ndarray, scratch: Scratch) -> None:
    _smooth(tests, rows, scratch.splines)
    for row in range(len(tests.centred)):
        _centre(rows, row, tests.counted, np.int64(tests.centred[row]))
    for batch in range(len(tests.strip_bounds) - 1):
        compared = rows
        if batch > 0:
            wanted = tests.curves[tests.curve_bounds[batch] : tests.curve_bounds[batch + 1]]
            compared = scratch.curves
            _warp(wanted, scratch.splines, tests.bases, compared)
            for curve in range(len(wanted) if len(tests.centred) else 0):
                _centre(compared, curve, _POINTS, np.int64(0))
        _multiply(
            compared, tests.strips, tests.strip_bounds[batch], tests.strip_bounds[batch + 1], scratch.scores
        )


@compiled
def permute(
    seating: Seating,
    tiles: Tiles,
    tests: Tests,
    scratch: Scratch,
    seed: np.uint64,
    first: int,
    stop: int,
    observed: np.ndarray,
    reached: np.ndarray,
    moments: np.ndarray,
) -> None:
    """Run the permutations from `first` up to `stop`.

    Parameters
    ----------
    observed
        What ``scratch.scores`` holds after the permutation `UNSHUFFLED`.
    reached
        Counts the scores at least as high, ties included; the same shape.
    moments
        Adds up the scores' excess over `observed`, and its square; shape ``(2, n)``, or ``(2, 0)`` not to.
    """
    scores, block = scratch.scores, len(scratch.rows)
    for start in range(first, stop, block):
        n = min(block, stop - start)
        for i in range(n):
            _shuffle(seating, seed, start + i, scratch.deck, scratch.cell_in_seat[i], scratch.slot_of_cell[i])
        # A tile stays in cache while it serves every permutation of the block.
        for tile in range(len(tiles.unit)):
            for i in range(n):
                if tile < len(tiles.dense):
                    _gather(tiles.dense[tile], scratch.cell_in_seat[i], seating.slot_bounds, scratch.sums)
                else:
                    _scatter(tiles, tile, scratch.slot_of_cell[i], scratch.sums)
                _average(tiles, tile, scratch, scratch.rows[i])
        for i in range(n):
            _take_minima(tiles.complexes, scratch.rows[i])
            _score(tests, scratch.rows[i], scratch)
            for test in range(len(reached)):
                reached[test] += scores[test] >= observed[test] - TIE * abs(observed[test])
            for test in range(moments.shape[1]):
                excess = np.float64(scores[test]) - observed[test]
                moments[0, test] += excess
                moments[1, test] += excess * excess
