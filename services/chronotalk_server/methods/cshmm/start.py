"""The starting tree: from sampling times, with or without cluster labels, or from the user."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from string import ascii_lowercase

import numpy as np
import pandas as pd
from scipy import sparse

from chronotalk_server.methods.blas import one_blas_thread
from chronotalk_server.methods.cshmm.model import ROOT
from chronotalk_server.methods.feedback import InputError, Progress, ignore_progress, listing
from chronotalk_server.methods.kmeans import kmeans
from chronotalk_server.methods.trajectory.tree import Parents, check_covers, levels, restricted_to
from chronotalk_server.methods.variance import gene_variances

MOST_EDGES = 100
MOST_CLUSTERS_TRIED = 7
N_COMPONENTS = 10
KMEANS_STARTS = 20
SILHOUETTE_CELLS = 2000
SILHOUETTE_SLACK = 0.1


@dataclass(frozen=True)
class Start:
    """Each edge's name and parent (`ROOT` for none), and each cell's edge.

    `clusters` has each edge's sampling time and label (empty from k-means), if it was made from those.
    """

    names: list[str]
    parent: np.ndarray
    edge: np.ndarray
    clusters: Sequence[tuple[str, str]] = ()

    def named_after(self, edge: np.ndarray, times: pd.Series) -> "Start":
        """Rename the edges once cells have moved to `edge`, so that the time in a name is that of most of them."""
        clusters = [
            (times[edge == number].mode()[0] if number in edge else time, label)
            for number, (time, label) in enumerate(self.clusters)
        ]
        return replace(self, names=_edge_names(clusters), clusters=clusters)


def start_from_tree(labels: pd.Series, parents: Parents) -> Start:
    """Start from the user's tree, whose edges are the cells' `labels`. Edges without cells are skipped."""
    present = set(labels)
    _check_size(len(present))
    check_covers(parents, present)
    parents = restricted_to(parents, sorted(present))
    names = pd.Index(list(levels(parents)))
    parent = names.get_indexer([parents[name] for name in names])
    return Start(list(names), parent, names.get_indexer(labels))


def start_from_times(
    expression: sparse.csr_array,
    times: pd.Series,
    labels: pd.Series | None = None,
    *,
    n_clusters: Sequence[int] = (),
    min_cells: int,
    seed: int,
    progress: Progress = ignore_progress,
) -> Start:
    """Make an edge of each cluster at each sampling time, hanging from the nearest one of the time before.

    Parameters
    ----------
    times
        Each cell's sampling time, as an ordered categorical with none missing.
    labels
        Each cell's cluster, with none missing. Left out, k-means splits every time but the first.
    n_clusters
        For k-means, the number at each time. Left out, the most whose silhouette is within a tenth of the best.
    min_cells
        A smaller cluster starts on the nearest edge of its time.
    """
    times = times.cat.remove_unused_categories()
    time_names = list(times.cat.categories)
    _check_times(time_names, n_clusters)
    if labels is not None:
        _check_size((labels.groupby(times, observed=True).value_counts() >= min_cells).sum())

    edge = np.empty(len(times), np.int64)
    clusters: list[tuple[str, str]] = []
    parent: list[int] = []
    centres_before = None
    for level, time in enumerate(time_names):
        rows = np.flatnonzero(times == time)
        cells = expression[rows]
        if labels is None:
            wanted = n_clusters[level] if n_clusters else None if level else 1
            tick = partial(progress, level, len(time_names))
            cluster = _k_means(cells, time, wanted, min_cells, seed, tick)
        else:
            cluster = labels.to_numpy()[rows]
        names, member, centres = _large_clusters(cells, cluster, min_cells)
        if centres_before is None:
            parent += [ROOT] * len(names)
        else:
            parent += list(len(clusters) - len(centres_before) + _nearest(centres, centres_before))
        edge[rows] = len(clusters) + member
        clusters += [(time, "" if labels is None else name) for name in names]
        centres_before = centres
    _check_size(len(clusters))
    return Start(_edge_names(clusters), np.array(parent), edge, clusters)


def _check_times(time_names: list[str], n_clusters: Sequence[int]) -> None:
    if len(time_names) < 2:
        raise InputError(
            "ONE_TIME_POINT",
            f"CSHMM builds its tree from two or more sampling times, and the cells have only "
            f"{listing(time_names)}. Give a starting tree (--groupby with an edge,parent table as "
            "--trajectory), or use --infer quantc.",
        )
    if len(time_names) > MOST_EDGES:
        raise InputError(
            "TOO_MANY_EDGES",
            f"--time-key has {len(time_names):,} different values, and CSHMM fits at most {MOST_EDGES} edges. "
            "Name the column of sampling times, not a pseudotime.",
        )
    if n_clusters and len(n_clusters) != len(time_names):
        raise InputError(
            "CLUSTERS_MISMATCH",
            f"--cshmm-clusters has {len(n_clusters)} numbers for {len(time_names)} sampling times "
            f"({listing(time_names)}). Give one for each.",
        )


def _check_size(n_edges: int) -> None:
    if n_edges > MOST_EDGES:
        raise InputError(
            "TOO_MANY_EDGES",
            f"The starting tree has {n_edges:,} edges, and CSHMM fits at most {MOST_EDGES}. "
            "Use coarser clusters or fewer sampling times.",
        )


def _k_means(
    cells: sparse.csr_array,
    time: str,
    wanted: int | None,
    min_cells: int,
    seed: int,
    tick: Callable[[], None],
) -> np.ndarray:
    """Cluster one time's cells on their first principal components. The largest cluster is 0."""
    from sklearn.decomposition import PCA
    from sklearn.metrics import silhouette_score

    n_cells = cells.shape[0]
    if wanted and wanted > n_cells:
        raise InputError(
            "TOO_FEW_CELLS",
            f"--cshmm-clusters asks for {wanted} clusters at {time!r}, which has {n_cells} cells. Ask for fewer.",
        )
    tried = [wanted] if wanted else range(2, min(MOST_CLUSTERS_TRIED, n_cells // max(min_cells, 2)) + 1)
    if max(tried, default=1) == 1 or not gene_variances(cells).any():
        return np.zeros(n_cells, np.int64)
    random = np.random.default_rng(seed)
    sample = random.permutation(n_cells)[:SILHOUETTE_CELLS]
    splits, scores = [], np.full(len(tried), -1.0)
    with one_blas_thread():
        if min(cells.shape) > N_COMPONENTS:
            points = PCA(N_COMPONENTS, svd_solver="arpack", random_state=seed).fit_transform(
                cells.astype(float)
            )
        else:
            points = cells.toarray()
        for number, k in enumerate(tried):
            tick()
            splits.append(kmeans(points, [k], KMEANS_STARTS, random)[0])
            if 1 < len(set(sampled := splits[-1][sample])) < len(sample):
                scores[number] = silhouette_score(points[sample], sampled)
    # Where fates come in families, the best silhouette stops at the families, and the fit never splits an edge.
    cluster = splits[np.flatnonzero(scores >= scores.max() - SILHOUETTE_SLACK * abs(scores.max()))[-1]]
    return np.argsort(np.argsort(-np.bincount(cluster), kind="stable"))[cluster]


def _large_clusters(
    cells: sparse.csr_array, cluster: np.ndarray, min_cells: int
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The names of the clusters that are large enough, each cell's number among them, and their centroids."""
    names, member, sizes = np.unique(cluster, return_inverse=True, return_counts=True)
    large = np.flatnonzero(sizes >= min(min_cells, sizes.max()))
    if sizes.max() < min_cells:
        large = large[:1]
    centres = np.array([cells[member == each].mean(axis=0) for each in large], float)
    number = np.searchsorted(large, member)
    strays = ~np.isin(member, large)
    number[strays] = _nearest(cells[strays], centres)
    return [str(name) for name in names[large]], number, centres


def _nearest(points: np.ndarray | sparse.csr_array, centres: np.ndarray) -> np.ndarray:
    return ((centres**2).sum(axis=1) - 2 * (points @ centres.T)).argmin(axis=1)


def _edge_names(clusters: Sequence[tuple[str, str]]) -> list[str]:
    """The labels if none comes twice, else the time and the label or a letter, else those numbered."""
    letters = {time: cycle(ascii_lowercase) for time, _ in clusters}
    plain = [label for _, label in clusters]
    timed = [f"{time}_{label or next(letters[time])}" for time, label in clusters]
    numbered = [f"{name}_{number}" for number, name in enumerate(timed, 1)]
    return next(names for names in (plain, timed, numbered) if len(set(names)) == len(names))
