"""How many cores this process has been granted."""

import os

SCHEDULER_VARIABLES = "SLURM_CPUS_PER_TASK", "NSLOTS"
"""Slurm and Grid Engine say what they grant, but often do not enforce it."""


def granted_cores() -> int:
    from joblib import cpu_count  # knows of CPU affinity and container quotas

    stated = (os.environ.get(name, "") for name in SCHEDULER_VARIABLES)
    return max(1, min([cpu_count(), *(int(count) for count in stated if count.isdecimal())]))
