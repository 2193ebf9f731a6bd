"""Gene networks: PIDC alone, and as the lower layers of the multilayer network."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from chronotalk.errors import InputError
from chronotalk.result import Result

from .data import FigureData
from .grids import count_scale, heatmap
from .shapes import arrows, bow, curve, direction, loop, ring_radius, spoke_labels
from .sheet import Sheet, colour_bar, legend, swatch
from .style import DOWN, INK, MUTED, SMALL, TEXT, UP, shown, styled, text_width

MOST_STATES = 6
MOST_GENES, MOST_LINKS = 40, 50
LAYERS = {1: "1  Signalling between states", 2: "2  Target genes", 3: "3  Marker genes"}
MARKERS = {"up": "^", "down": "v", "marker": "o"}
SKEW, PLANE = 0.45, "#F3F5F7"


@styled()
def multilayer(result: Result, states: Sequence[str] | None = None) -> Figure:
    """The three layers: states, and under each state its networks of targets and of markers.

    `states` chooses which are drawn; by default all, or the six with the highest PageRank.
    """
    data = FigureData(result)
    nodes, ranking, colours = data["multilayer_places"], data["centrality"], data.colours(data.node_kind)
    states = list(states or ranking.nlargest(MOST_STATES, "pagerank").sort_index()["group"])
    if unknown := set(states) - set(ranking["group"]):
        raise InputError("NO_SUCH_STATE", f"The network has no state {min(unknown)!r}.")
    note = "Links between genes are PIDC's, and have no direction or sign. Wider links are stronger."
    if len(states) < len(ranking):
        note += f" Shown are {len(states)} of {len(ranking)} states."
    nodes = nodes[nodes["state"].isin(states)].set_index("node")

    radius, reach = {1: 0.0}, {1: 0.55 + 0.06 * len(states)}
    for layer, genes in nodes[nodes["layer"] > 1].groupby("layer"):
        radius[layer] = ring_radius(genes["state"].value_counts().max())
        reach[layer] = (
            radius[layer] + 0.16 + max(text_width(shown(name), SMALL) for name in genes["name"].unique())
        )
    column = max(2 * max(reach.values()), *(text_width(shown(state), TEXT + 1) + 0.2 for state in states))
    heights = 2 * pd.Series(reach) + 0.4
    middle = heights / 2 - heights.cumsum()
    width = column * len(states)
    sheet = Sheet(data.title("Multilayer network"), note)
    axes = sheet.drawing((-SKEW, width + SKEW), (-heights.sum(), 0))
    for layer, y in middle.items():
        top, bottom = y + reach[layer] + 0.12, y - reach[layer] - 0.05
        corners = [(0, top), (width + SKEW, top), (width, bottom), (-SKEW, bottom)]
        axes.add_patch(Polygon(corners, facecolor=PLANE, edgecolor="#C9CED4", linewidth=0.5, zorder=0))
        axes.text(
            0,
            top + 0.03,
            LAYERS[layer],
            va="bottom",
            weight="bold",
            zorder=5,
            bbox={"color": "white", "pad": 0.5},
        )

    centres = np.column_stack(
        [(pd.Index(states).get_indexer(nodes["state"]) + 0.5) * column, nodes["layer"].map(middle)]
    )
    spokes = direction(nodes["angle"].to_numpy())
    places = centres + spokes * nodes["layer"].map(radius).to_numpy()[:, None]
    links = data["multilayer_edges"]
    links = links.assign(
        a=nodes.index.get_indexer(links["source"]), b=nodes.index.get_indexer(links["target"])
    )
    _draw_links(axes, links.query("a >= 0 and b >= 0"), places, centres, colours, column)

    for role, marker in MARKERS.items():
        chosen = (nodes["role"] == role).to_numpy()
        fill = {"up": UP, "down": DOWN}.get(role) or [colours[state] for state in nodes["marker_of"][chosen]]
        axes.scatter(
            places[chosen, 0],
            places[chosen, 1],
            26,
            fill,
            marker=marker,
            edgecolors="white",
            linewidths=0.3,
            zorder=3,
        )
    is_gene = (nodes["layer"] > 1).to_numpy()
    spoke_labels(
        axes,
        (places + 0.07 * spokes)[is_gene],
        nodes["angle"][is_gene],
        list(nodes["name"][is_gene]),
        ground=PLANE,
    )
    for state, (x, y) in zip(nodes["state"][~is_gene], places[~is_gene], strict=True):
        axes.scatter(x, y, 300, colours[state], edgecolors="white", zorder=3)
        box = {"facecolor": PLANE, "edgecolor": "none", "pad": 1}
        axes.text(x, y + 0.42, shown(state), ha="center", va="bottom", size=TEXT + 1, bbox=box)
    marked = set(nodes["marker_of"])
    keys = [
        ("Up target", swatch(UP, "^")),
        ("Down target", swatch(DOWN, "v")),
        *((f"Marker of {state}", swatch(colour)) for state, colour in colours.items() if state in marked),
        ("Highly expressed target", Line2D([], [], color=MUTED, alpha=0.5)),
        ("Target-marker link", Line2D([], [], color=INK, linewidth=0.8, linestyle=":")),
    ]
    legend(axes, keys)
    return sheet.finish()


def _draw_links(
    axes: Axes,
    links: pd.DataFrame,
    places: np.ndarray,
    centres: np.ndarray,
    colours: dict[str, str],
    column: float,
) -> None:
    for kind, some in links.groupby("kind"):
        ends = list(zip(some["a"], some["b"], strict=True))
        own = [colours[state] for state in some["state"]]
        if kind == "signalling":
            # Longer links rise higher, but stay on their plane.
            spans = np.abs(places[some["a"], 0] - places[some["b"], 0]).clip(column)
            bends = (0.25 + 0.3 * np.sqrt(spans / column)) / spans
            curves = [
                loop(places[a], np.pi / 2, 0.17) if a == b else bow(places[a], places[b], bend)
                for (a, b), bend in zip(ends, bends, strict=True)
            ]
            arrows(axes, curves, 2 * some["weight"], own, gap=0.15)
            continue
        if kind in ("state_target", "target_marker"):
            curves = [places[[a, b]] for a, b in ends]
        else:
            curves = [_chord(places[a], places[b], centres[a]) for a, b in ends]
        look = {
            "state_target": {"colors": own, "linewidths": 2 * some["weight"], "alpha": 0.35},
            "target_marker": {
                "colors": INK,
                "linewidths": 0.8 * some["weight"],
                "alpha": 0.6,
                "linestyles": ":",
            },
        }.get(
            kind,
            {
                "colors": MUTED,
                "linewidths": 0.35 * some["weight"],
                "alpha": np.clip(50 / some["state"].value_counts().max(), 0.12, 0.6),
            },
        )
        axes.add_collection(LineCollection(curves, zorder=1, **look), autolim=False)


def _chord(start: np.ndarray, end: np.ndarray, centre: np.ndarray) -> np.ndarray:
    return curve(start, (start + end) / 4 + centre / 2, end)[[*range(0, 47, 4), -1]]


@styled()
def target_marker(result: Result) -> Figure:
    """In each state, the mean PIDC weight between the up or down targets and each state's markers."""
    data = FigureData(result)
    table, states = data["target_marker"], data["centrality"]["group"]
    sheet = Sheet(
        data.title("Links between targets and markers"),
        "Mean PIDC weight, from 0 to 2, before any cut.",
        columns=2,
    )
    if table["mean_weight"].isna().all():
        return sheet.empty("No state has both targets and markers.")
    scale = count_scale(table["mean_weight"].max())
    for way, some in table.groupby("direction", sort=False):
        square = some.pivot(index="state", columns="marker_of", values="mean_weight")
        axes = heatmap(
            sheet, square.reindex(index=states, columns=states), scale, f"{way.capitalize()} targets", ".2f"
        )
        axes.set(xlabel="Markers of", ylabel="In the cells of")
    colour_bar(axes, scale, "Mean weight")
    return sheet.finish()


@styled()
def gene_network(result: Result) -> Figure:
    """The genes with the strongest PIDC links, and the strong links among them, one ring a group."""
    data = FigureData(result)
    table = data["grn"]
    groups = list(table.groupby("group", sort=False)) if "group" in table else [("", table)]
    note = f"The strongest links: up to {MOST_LINKS}, among up to {MOST_GENES} genes. Larger dots have more of them."
    if len(groups) > MOST_STATES:
        note += f" Shown are {MOST_STATES} of {len(groups)} groups."
    sheet = Sheet(data.title("Gene network"), note, columns=2 if len(groups) == 4 else 3)
    if not (table["weight"] > 0).any():
        return sheet.empty("No two genes are linked.")
    for group, links in groups[:MOST_STATES]:
        links = links[links["weight"] > 0].head(MOST_LINKS)
        ends, genes = pd.factorize(links[["gene_a", "gene_b"]].to_numpy().ravel())
        ends = ends.reshape(-1, 2)
        ends = ends[np.maximum.accumulate(ends.max(axis=1)) < MOST_GENES]
        degree = np.bincount(ends.ravel())
        radius, angles = 1.3 * ring_radius(len(degree)), _seats(ends, len(degree))
        reach = (
            radius + 0.1 + max((text_width(shown(gene), SMALL) for gene in genes[: len(degree)]), default=0)
        )
        axes = sheet.drawing((-reach, reach), (-reach, reach), shown(group))
        places = radius * direction(angles)
        chords = [_chord(places[a], places[b], np.zeros(2)) for a, b in ends]
        axes.add_collection(
            LineCollection(chords, colors=MUTED, linewidths=0.4 * links["weight"].head(len(ends)), zorder=1)
        )
        axes.scatter(
            places[:, 0],
            places[:, 1],
            8 + 45 * degree / degree.max(initial=1),
            data.colours(data.node_kind).get(group, INK),
            linewidths=0,
        )
        spoke_labels(axes, (radius + 0.08) * direction(angles), angles, list(genes[: len(degree)]))
    return sheet.finish()


def _seats(links: np.ndarray, n_genes: int) -> np.ndarray:
    """Each gene's angle on a ring, in the order of a walk along the links, so that linked genes sit together."""
    order: dict[int, None] = {}
    waiting = list(range(n_genes))[::-1]
    while waiting:
        if (gene := waiting.pop()) not in order:
            order[gene] = None
            waiting += links[(links == gene).any(axis=1)].ravel()[::-1].tolist()
    return np.argsort(list(order)) * 2 * np.pi / max(n_genes, 1)
