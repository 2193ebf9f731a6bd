"""Which cells make a replicate, and which replicates are set against each other."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from chronotalk_server.methods.cells import labels
from chronotalk_server.methods.feedback import InputError, listing

MAX_CONDITIONS = 50


@dataclass(frozen=True)
class Design:
    """A replicate is a sample or, in a paired design, all of one donor's cells under one condition."""

    replicate: np.ndarray
    """Each cell's replicate, or -1 if it lacks a label; shape ``(n_cells,)``."""
    condition: np.ndarray
    """Each replicate's condition."""
    owner: np.ndarray
    """Each replicate's sample or donor, ascending within a condition."""
    reference: str
    paired: bool

    @property
    def others(self) -> list[str]:
        """The conditions that are tested against the reference."""
        return sorted(set(self.condition) - {self.reference})

    def sides(self, condition: str) -> tuple[np.ndarray, np.ndarray]:
        """The replicates of a condition and of the reference; if paired, matched one to one."""
        ours, theirs = (np.flatnonzero(self.condition == name) for name in (condition, self.reference))
        if not self.paired:
            return ours, theirs
        _, in_ours, in_theirs = np.intersect1d(self.owner[ours], self.owner[theirs], return_indices=True)
        return ours[in_ours], theirs[in_theirs]


def read_design(
    cells: pd.DataFrame,
    condition_key: str,
    *,
    sample_key: str | None = None,
    paired_by: str | None = None,
    reference: str | None = None,
) -> Design:
    """Read a study's design from the columns of its cell table, and refuse one that cannot be tested.

    With neither `sample_key` nor `paired_by`, each condition is a single replicate.
    """
    condition = labels(cells, condition_key, "--condition-key")
    if paired_by:
        owner = labels(cells, paired_by, "--paired-by")
    else:
        owner = labels(cells, sample_key, "--sample-key") if sample_key else condition
    groups = pd.DataFrame({"condition": condition, "owner": owner}).groupby(["condition", "owner"])
    replicates = groups.size().index.to_frame(index=False)
    design = Design(
        replicate=groups.ngroup().fillna(-1).to_numpy(int),
        condition=replicates["condition"].to_numpy(object),
        owner=replicates["owner"].to_numpy(object),
        reference=_choose_reference(list(replicates["condition"].unique()), reference, condition_key),
        paired=bool(paired_by),
    )
    if paired_by:
        _require_pairs(design, paired_by)
    elif (shared := replicates["owner"][replicates["owner"].duplicated()].unique()).size:
        raise InputError(
            "SAMPLE_IN_TWO_CONDITIONS",
            f"The samples {listing(shared, 4)} have cells in more than one condition. If each is one donor "
            f"seen under several, add --paired-by {sample_key}; if not, give each sample its own name.",
        )
    return design


def _choose_reference(conditions: list[str], reference: str | None, key: str) -> str:
    if len(conditions) < 2:
        held = f"only {conditions[0]!r}" if conditions else "no condition"
        raise InputError(
            "ONE_CONDITION",
            f"--condition-key {key!r} holds {held} among the cells that are analysed and have a sample; "
            "a comparison needs two. Check --subset and --split-by.",
        )
    if len(conditions) > MAX_CONDITIONS:
        raise InputError(
            "TOO_MANY_CONDITIONS",
            f"--condition-key {key!r} has {len(conditions):,} values, past the limit of {MAX_CONDITIONS}; "
            "name a column of groups, or keep some with --subset.",
        )
    if reference is None:
        return min(conditions, key=str.casefold)
    if reference.strip() not in conditions:
        raise InputError(
            "UNKNOWN_REFERENCE",
            f"--reference {reference!r} is not among the conditions analysed; choose from {listing(conditions, 20)}.",
        )
    return reference.strip()


def _require_pairs(design: Design, key: str) -> None:
    if unmatched := [name for name in design.others if not design.sides(name)[0].size]:
        raise InputError(
            "NO_PAIRED_SAMPLES",
            f"No value of --paired-by {key!r} occurs in both {unmatched[0]!r} and {design.reference!r}. "
            "Name the column of donors, or leave the option out if the samples are independent.",
        )
