"""Differences in signalling between conditions on one shared trajectory, with samples as replicates."""

from .contrasts import compare_conditions
from .design import Design, read_design
from .findings import check_depth, describe

__all__ = ["Design", "check_depth", "compare_conditions", "describe", "read_design"]
