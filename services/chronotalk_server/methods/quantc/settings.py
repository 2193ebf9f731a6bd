"""What the user may choose. The options of the same names document each field."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Settings:
    min_detected: float
    selected_genes: int
    single_log: bool
    cluster_counts: Sequence[int]
    kmeans_starts: int
    landmarks: int
    cpi_cut: float
    seed: int
    n_states: int | None = None
    transition_share: float | None = None
    start_state: str | None = None
    end_state: str | None = None
