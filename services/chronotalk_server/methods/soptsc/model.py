"""What SoptSC reads from a matrix, and the weight of one receiver for one amount of ligand."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from chronotalk_server.methods.feedback import InputError

Variant = Literal["sha2021", "wang2019"]
Subunits = tuple[int, ...]

# Keeps every weight a normal float: denormals are slow, and a resample must not sum to zero.
_LOWEST_LOG_WEIGHT = -600.0


class Expressed(NamedTuple):
    """The cells that express a ligand or receptor, ascending, and their positive values."""

    cells: np.ndarray
    values: np.ndarray

    def at(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of `cells` express it, and where each of those is stored."""
        place = np.searchsorted(self.cells, cells)
        found = place < len(self.cells)
        found[found] = self.cells[place[found]] == cells[found]
        return found, place[found]


@dataclass(frozen=True)
class Signals:
    """A pathway's ligands, receptors and target activity in every cell.

    `pairs`, shape ``(n_pairs, 2)``, indexes `ligands` and `receptors`. `up` and `down`, shape
    ``(n_cells,)``, are each cell's mean over the targets, or None without such a list.
    """

    ligands: list[Expressed]
    receptors: list[Expressed]
    pairs: np.ndarray
    up: np.ndarray | None
    down: np.ndarray | None
    n_cells: int
    variant: Variant

    def receivers(self, receptor: int) -> Expressed:
        """The cells that can receive: they have the receptor and, given up targets, one of those."""
        cells, values = self.receptors[receptor]
        live = slice(None) if self.up is None else self.up[cells] > 0
        return Expressed(cells[live], values[live])

    def weights(self, amounts: np.ndarray, receivers: Expressed) -> tuple[np.ndarray, np.ndarray]:
        """Weigh some receivers for each amount of ligand.

        With ``s = 1 / (ligand * receptor)``, the weight is ``exp(-s)``, divided by
        ``exp(s) + exp(1 / up)`` and by ``exp(s) + exp(down)`` where those lists exist.

        Returns
        -------
        scaled, log_scale
            Shapes ``(n_amounts, n_receivers)`` and ``(n_amounts,)``. A weight is
            ``scaled * exp(log_scale)``, which alone would underflow for scarce ligands.
        """
        scarcity = np.outer(1 / amounts, 1 / receivers.values.astype(np.float64))
        barriers = [] if self.up is None else [1 / self.up[receivers.cells]]
        barriers += [] if self.down is None else [self.down[receivers.cells]]
        # exp(s) + exp(b) is exp(larger) * (1 + exp(smaller - larger)), which needs no logarithm.
        exponent, divisor = -scarcity, np.ones_like(scarcity)
        for barrier in barriers:
            larger, gap = np.maximum(scarcity, barrier), np.minimum(scarcity, barrier)
            exponent -= larger
            gap -= larger
            divisor += divisor * _exp_in_place(gap)
        log_scale = exponent.max(axis=1)
        exponent -= log_scale[:, None]
        return np.divide(_exp_in_place(exponent), divisor, out=divisor), log_scale


def gather_signals(
    expression: sparse.sparray | sparse.spmatrix | np.ndarray,
    pairs: Sequence[tuple[Subunits, Subunits]],
    up: Sequence[int] = (),
    down: Sequence[int] = (),
    *,
    variant: Variant = "sha2021",
) -> Signals:
    """Take a pathway's genes out of a matrix.

    Parameters
    ----------
    expression
        Log-scale values, shape ``(n_cells, n_genes)``.
    pairs
        The columns of each pair's ligand and receptor. A complex is its scarcest subunit, per cell.
    up, down
        The columns of the targets. A repeated one counts once.
    variant
        ``wang2019`` first divides each gene by its largest value.
    """
    matrix = sparse.csc_array(expression)
    if not pairs:
        raise InputError("NO_PAIRS", "No ligand-receptor pair has both of its genes in the data.")
    if not np.isfinite(matrix.data).all() or (matrix.data < 0).any():
        raise InputError(
            "NEGATIVE_EXPRESSION",
            "Signalling needs finite, non-negative expression; set --layer to values that are not z-scored.",
        )

    def gene(column: int) -> Expressed:
        stored = slice(matrix.indptr[column], matrix.indptr[column + 1])
        cells, values = matrix.indices[stored], matrix.data[stored]
        order = np.argsort(cells, kind="stable")
        order = order[values[order] > 0]
        if variant == "wang2019" and len(order):
            return Expressed(cells[order], values[order].astype(np.float64) / values.max())
        return Expressed(cells[order], values[order])

    def target_mean(columns: Sequence[int]) -> np.ndarray | None:
        distinct = sorted(set(columns))
        total = np.zeros(matrix.shape[0])
        for cells, values in map(gene, distinct):
            total[cells] += values
        return total / len(distinct) if distinct else None

    ligands, receptors = (
        {subunits: index for index, subunits in enumerate(dict.fromkeys(side))}
        for side in zip(*pairs, strict=True)
    )
    return Signals(
        ligands=[reduce(_scarcer, map(gene, subunits)) for subunits in ligands],
        receptors=[reduce(_scarcer, map(gene, subunits)) for subunits in receptors],
        pairs=np.array([(ligands[ligand], receptors[receptor]) for ligand, receptor in pairs]),
        up=target_mean(up),
        down=target_mean(down),
        n_cells=matrix.shape[0],
        variant=variant,
    )


def unit(matrices: np.ndarray) -> np.ndarray:
    """Divide each matrix (the last two axes) by its largest entry; an all-zero one stays so."""
    largest = matrices.max(axis=(-2, -1), keepdims=True, initial=0)
    return matrices / np.where(largest > 0, largest, 1)


def _exp_in_place(exponents: np.ndarray) -> np.ndarray:
    return np.exp(exponents.clip(_LOWEST_LOG_WEIGHT, 0, out=exponents), out=exponents)


def _scarcer(first: Expressed, second: Expressed) -> Expressed:
    in_both, place = second.at(first.cells)
    return Expressed(first.cells[in_both], np.minimum(first.values[in_both], second.values[place]))
