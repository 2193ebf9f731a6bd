"""The main results, in plain words."""

from typing import Any

import numpy as np
import pandas as pd

from chronotalk_server.methods.feedback import Notes

from .plan import Plan
from .schedule import Schedule

N_FINDINGS = 10
N_IN_STEP = 5


def top_calls(plan: Plan, calls: pd.DataFrame, n: int) -> pd.DataFrame:
    """Choose a short, varied list from some rows of `interactions`.

    Calls that both partners carry come first, by z. A subunit's call is folded into its complex's.
    Each ligand and each edge pair is named once before any is named again.
    """
    calls = calls[~_within_a_complex(plan, calls.index.to_numpy())]
    edge_pair, pair = np.divmod(calls.index.to_numpy(), len(plan.ligand))
    ligand = plan.ligand[pair]
    one_sided = (calls["driver"] != "both").to_numpy()
    repeats = np.zeros(len(calls))
    chosen = []
    for _ in range(min(n, len(calls))):
        best = int(np.argmin(repeats + 2 * n * one_sided))
        chosen.append(best)
        repeats += (ligand == ligand[best]).astype(int) + (edge_pair == edge_pair[best])
        repeats[best] = np.inf
    return calls.iloc[chosen]


def _within_a_complex(plan: Plan, tests: np.ndarray) -> np.ndarray:
    """Which of some tests have all their genes in another of them, on the same edge pair."""
    genes = [frozenset(row) for row in plan.subunits.tolist()]
    pairs = np.unique(tests % len(plan.ligand))
    sides = {pair: (genes[plan.ligand[pair]], genes[plan.receptor[pair]]) for pair in pairs.tolist()}
    among = np.zeros(plan.tested.shape, dtype=bool)
    among.flat[tests] = True
    folded = np.zeros_like(among)
    for whole, (ligand, receptor) in sides.items():
        if len(ligand) + len(receptor) > 2:
            for part, side in sides.items():
                if side[0] <= ligand and side[1] <= receptor and side != (ligand, receptor):
                    folded[:, part] |= among[:, whole]
    return folded.ravel()[tests]


def describe(schedule: Schedule, table: pd.DataFrame, notes: Notes) -> None:
    """Note how much was called in `interactions`, and the calls to look at first."""
    plan = schedule.plan
    significant, in_step = table[table["significant"]], table[table["in_step"]]
    timing_only = plan.nulls_coincide
    if significant.empty and in_step.empty:
        notes.finding(
            "CALLS", f"None of {plan.tested.sum():,} tests is significant at an FDR of {schedule.fdr:g}."
        )
        return
    summary = f"At an FDR of {schedule.fdr:g}, {len(significant):,} of {plan.tested.sum():,} tests are "
    if timing_only:
        summary += "in step: ligand and receptor rise and fall together."
    else:
        summary += "enriched on their edges: higher there than in cells drawn from the whole trajectory."
        if schedule.timing:
            summary += f" {len(in_step):,} are in step: ligand and receptor rise and fall together."
    notes.finding("CALLS", summary)

    leading = top_calls(plan, significant, N_FINDINGS)
    more = top_calls(plan, in_step.drop(leading.index, errors="ignore"), 0 if timing_only else N_IN_STEP)
    for call in pd.concat([leading, more]).itertuples():
        notes.finding("CALL", _sentence(call, timing_only))


def _sentence(call: Any, timing_only: bool) -> str:
    where = f"within {call.source}" if call.source == call.target else f"from {call.source} to {call.target}"
    claims = []
    if call.significant and not timing_only:
        carried = "" if call.driver == "both" else f", through the {call.driver} alone"
        claims.append(f"enriched on these edges{carried} (z = {call.z:.1f})")
    if call.in_step or timing_only:
        stage = ("early", "midway", "late")[min(int(3 * call.peak_position), 2)]
        claims.append(f"in step, peaking {stage} (r = {call.correlation:.2f})")
    return f"{call.ligand_complex} to {call.receptor_complex}, {where}: {' and '.join(claims)}."
