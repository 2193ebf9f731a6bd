"""Signalling between states and between cells, as tables and sentences."""

from typing import cast

import numpy as np
import pandas as pd

from chronotalk.v1.network_pb2 import BuildNetworkRequest
from chronotalk_server.core.dataset import Dataset
from chronotalk_server.core.workspace import Workspace
from chronotalk_server.methods.centrality import centrality_table, interval
from chronotalk_server.methods.feedback import Notes, listing
from chronotalk_server.methods.soptsc import (
    GroupSignalling,
    Signals,
    Variant,
    cell_signalling,
    gather_signals,
    group_signalling,
    strongest_cells,
)
from chronotalk_server.network.states import States

_LEAST_CHORD, _MOST_CHORDS = 0.1, 200
_UNEVEN_DEPTH = 2
_FEW_CELLS = 10


def score_signalling(
    request: BuildNetworkRequest, work: Workspace, dataset: Dataset, states: States
) -> np.ndarray:
    """Publish the signalling tables, and return the consensus between states."""
    options, pathway = request.network, work.inputs["pathway"]
    pairs = pathway.table("pairs")
    signals = _load_signals(dataset, states, pairs, pathway.table("targets"), options.soptsc_variant)
    result = group_signalling(
        signals,
        states.codes,
        n_bootstrap=options.n_bootstrap,
        seed=request.seed,
        threads=work.threads,
        progress=work.progress,
    )
    _warn_of_doubts(result, pairs, work.notes)
    network = f"{pathway.summary['pathway'] or 'SoptSC'} signalling"
    centrality = centrality_table(
        result.consensus,
        states.names,
        work.notes,
        network=network,
        replicates=result.replicates,
        progress=work.progress,
    )
    _warn_of_depth(centrality, dataset, states, work.notes)
    work.publish("signalling", _between_states(result, states))
    work.publish("signalling_pairs", _by_pair(result, pairs, states))
    work.publish("centrality", centrality.assign(n_cells=np.bincount(states.codes)))

    cells = pd.DataFrame(
        {"cell": dataset.cells.index[states.rows], "group": np.array(states.names, object)[states.codes]}
    )
    if options.top_cells:
        _save_circos(work, signals, states, cells, options.top_cells)
    if pathway.has_table("between_cells"):
        _publish_chosen_cells(work, signals, states, cells, pathway.table("between_cells")["row"])
    return result.consensus


def _load_signals(
    dataset: Dataset, states: States, pairs: pd.DataFrame, targets: pd.DataFrame, variant: str
) -> Signals:
    sides = pairs[["ligand_genes", "receptor_genes"]].to_numpy()
    columns = np.unique(np.concatenate([*sides.ravel(), targets["column"].to_numpy(int)]))

    def places(wanted: np.ndarray) -> tuple[int, ...]:
        return tuple(np.searchsorted(columns, wanted).tolist())

    return gather_signals(
        dataset.expression(columns, states.rows),
        [(places(ligand), places(receptor)) for ligand, receptor in sides],
        *(places(targets["column"][targets["direction"] == way]) for way in ("up", "down")),
        variant=cast(Variant, variant),
    )


def _between_states(result: GroupSignalling, states: States) -> pd.DataFrame:
    table = pd.MultiIndex.from_product([states.names] * 2, names=["source", "target"]).to_frame(index=False)
    table["probability"] = result.consensus.ravel()
    if len(result.replicates):
        table["probability_low"], table["probability_high"] = interval(result.replicates).reshape(2, -1)
    return table


def _by_pair(result: GroupSignalling, pairs: pd.DataFrame, states: States) -> pd.DataFrame:
    """A row wherever some cell of the source has the ligand and some cell of the target the receptor."""
    pair, source, target = np.nonzero((result.n_senders > 0)[:, :, None] & (result.n_receivers > 0)[:, None])
    names = np.array(states.names, object)
    return pd.DataFrame(
        {
            "source": names[source],
            "target": names[target],
            "ligand_complex": pairs["ligand_complex"].to_numpy()[pair],
            "receptor_complex": pairs["receptor_complex"].to_numpy()[pair],
            "probability": result.per_pair[pair, source, target],
            "mean_probability": result.block_means[pair, source, target],
            "n_senders": result.n_senders[pair, source],
            "n_receivers": result.n_receivers[pair, target],
        }
    )


def _save_circos(work: Workspace, signals: Signals, states: States, cells: pd.DataFrame, n: int) -> None:
    senders, sent = strongest_cells(signals.ligands, states.codes, n)
    receivers, received = strongest_cells(signals.receptors, states.codes, n)
    ends = [
        cells.iloc[senders].assign(side="sender", expression=sent),
        cells.iloc[receivers].assign(side="receiver", expression=received),
    ]
    work.publish("circos_cells", pd.concat(ends))
    matrix = cell_signalling(signals, senders, receivers, progress=work.progress)
    chords = _between_cells(matrix / (matrix.max(initial=0) or 1), cells, senders, receivers)
    strong = chords[chords["probability"] >= _LEAST_CHORD]
    work.publish("circos_chords", strong.nlargest(_MOST_CHORDS, "probability"))


def _publish_chosen_cells(
    work: Workspace, signals: Signals, states: States, cells: pd.DataFrame, rows: pd.Series
) -> None:
    chosen = pd.Index(states.rows).get_indexer(rows)
    if n_absent := np.count_nonzero(chosen < 0):
        work.notes.warn(
            "CHOSEN_CELLS_LEFT_OUT",
            f"{n_absent:,} of the cells in --between-cells are in no group of this network, and were left out.",
        )
    chosen = chosen[chosen >= 0]
    matrix = cell_signalling(signals, chosen, chosen, progress=work.progress)
    work.publish("signalling_cells", _between_cells(matrix, cells, chosen, chosen))


def _between_cells(
    matrix: np.ndarray, cells: pd.DataFrame, senders: np.ndarray, receivers: np.ndarray
) -> pd.DataFrame:
    source, target = np.nonzero(matrix)
    ids, groups = cells["cell"].to_numpy(), cells["group"].to_numpy()
    return pd.DataFrame(
        {
            "source_cell": ids[senders[source]],
            "target_cell": ids[receivers[target]],
            "probability": matrix[source, target],
            "source": groups[senders[source]],
            "target": groups[receivers[target]],
        }
    )


def _warn_of_doubts(result: GroupSignalling, pairs: pd.DataFrame, notes: Notes) -> None:
    silent = pairs[~result.block_means.any(axis=(1, 2))]
    if len(silent):
        names = silent["ligand_complex"] + " > " + silent["receptor_complex"]
        say = notes.warn if len(silent) > len(pairs) / 2 else notes.info
        say(
            "SILENT_PAIRS",
            f"{len(silent):,} of {len(pairs):,} pairs carry no signal, as no cell has the ligand, or none has "
            f"the receptor together with any up target that is listed: {listing(names, 4)}.",
        )
    rare = np.minimum(result.n_senders.sum(axis=1), result.n_receivers.sum(axis=1)) < _FEW_CELLS
    if (share := result.pair_shares[rare].sum()) > 0.5:
        notes.warn(
            "RARE_PAIRS",
            f"{share:.0%} of the signalling comes from pairs whose ligand or receptor is in under {_FEW_CELLS} cells, "
            "too few for the bootstrap to judge. See n_senders and n_receivers in signalling_pairs.csv.",
        )
    if not result.settled:
        notes.warn(
            "SIGNALLING_APPROXIMATE",
            "The values span so many orders of magnitude that the signalling is approximate. "
            "If the smallest are left-overs of imputation, set them to zero.",
        )


def _warn_of_depth(centrality: pd.DataFrame, dataset: Dataset, states: States, notes: Notes) -> None:
    """A cell sends as soon as its ligand is detected, so deeper sequencing alone makes a sender."""
    depths = pd.Series(np.asarray(dataset.depth)[states.rows]).groupby(states.codes).median()
    top = int(centrality["out_strength"].idxmax())
    others = depths.drop(top)
    if centrality["out_strength"].any() and len(others) and depths[top] > _UNEVEN_DEPTH * others.median() > 0:
        notes.warn(
            "SENDER_DEPTH",
            f"The top sender, {listing([states.names[top]])}, is sequenced {depths[top] / others.median():.1f} "
            "times as deeply as the other groups, which by itself makes more of its cells count as senders.",
        )
