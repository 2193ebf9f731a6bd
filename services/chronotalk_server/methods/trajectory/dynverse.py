"""A dynverse trajectory: milestones joined by edges, and each cell's progression along one."""

import pandas as pd

from chronotalk_server.methods.feedback import InputError, Notes, listing
from chronotalk_server.methods.trajectory.model import Placement
from chronotalk_server.methods.trajectory.positions import ROUNDING
from chronotalk_server.methods.trajectory.tree import check_covers, levels, rooted_at


def from_progressions(
    progressions: pd.DataFrame, network: pd.DataFrame | None = None, *, root: str | None = None, notes: Notes
) -> Placement:
    """Make an edge, named ``from->to``, of each link between two milestones.

    Parameters
    ----------
    progressions
        ``cell_id``, ``from``, ``to`` as text, and ``percentage`` in [0, 1], which becomes the position.
        A cell between several branches has several rows, and goes where it has come furthest.
    network
        The links: ``from``, ``to``, and optionally ``length`` (which gives a pseudotime) and ``directed``.
        Left out, they are those that the cells lie on.
    root
        The milestone to start from; links that point toward it are turned round.
    """
    progressions = progressions.dropna(subset=["cell_id", "from", "to"])
    if len(outside := progressions[(progressions["percentage"] - 0.5).abs() > 0.5 + ROUNDING]):
        raise InputError(
            "POSITION_OUT_OF_RANGE",
            f"{len(outside):,} progressions have a percentage outside [0, 1], such as "
            f"{outside['percentage'].iloc[0]:g}. Export them as dynverse holds them.",
        )
    links = (progressions[["from", "to"]] if network is None else network).drop_duplicates(["from", "to"])
    if root is not None:
        links, progressions = _away_from(root, links, progressions)
    elif "directed" in links and not links["directed"].all():
        notes.warn(
            "UNDIRECTED_TRAJECTORY",
            "The dynverse trajectory is undirected, so its edges run as written, which may be backward. "
            "Give it a root with dynwrap::add_root.",
        )
    links = links.set_index(_edge_names(links))
    parents = _parents(links)

    ranked = progressions.sort_values(["percentage", "from", "to"], ascending=False)
    furthest = ranked.drop_duplicates("cell_id").set_index("cell_id")
    if len(furthest) < len(ranked):
        n_divided = ranked.loc[ranked["cell_id"].duplicated(), "cell_id"].nunique()
        notes.info(
            "DIVIDED_CELLS",
            f"{n_divided:,} cells lie between branches; each went to the one it has come furthest along.",
        )
    cells = pd.DataFrame({"edge": _edge_names(furthest), "position": furthest["percentage"].clip(0, 1)})
    check_covers(parents, cells["edge"].unique())
    if "length" in links and links["length"].notna().all():
        start: dict[str, float] = {}
        for edge in levels(parents):
            parent = parents[edge]
            start[edge] = 0 if parent is None else start[parent] + links.at[parent, "length"]
        cells["pseudotime"] = cells["edge"].map(start) + cells["position"] * cells["edge"].map(
            links["length"]
        )
    return Placement(cells, parents)


def _edge_names(links: pd.DataFrame) -> pd.Series:
    return links["from"] + "->" + links["to"]


def _parents(links: pd.DataFrame) -> dict[str, str | None]:
    if len(merges := links["to"][links["to"].duplicated()]):
        raise InputError(
            "SEVERAL_PARENTS",
            f"The edges {listing(links.index[links['to'] == merges.iloc[0]])} end at one milestone, so the "
            "trajectory merges or has a cycle. Root it with dynwrap::add_root, or use a method that gives a tree.",
        )
    leading_to = dict(zip(links["to"], links.index, strict=True))
    parents = {edge: leading_to.get(milestone) for edge, milestone in links["from"].items()}
    levels(parents)
    return parents


def _away_from(
    root: str, links: pd.DataFrame, progressions: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    before = rooted_at([root], links[["from", "to"]].itertuples(index=False))

    def turned(rows: pd.DataFrame) -> pd.DataFrame:
        backward = rows["from"].map(before) == rows["to"]
        rows = rows.copy()
        rows.loc[backward, ["from", "to"]] = rows.loc[backward, ["to", "from"]].to_numpy()
        if "percentage" in rows:
            rows.loc[backward, "percentage"] = 1 - rows.loc[backward, "percentage"]
        return rows

    return turned(links), turned(progressions)
