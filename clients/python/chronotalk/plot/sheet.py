"""Lays a figure out in one pass: panels keep their size in inches, and the page grows around their labels."""

import io
import textwrap
from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from .style import DPI, MUTED, TEXT, save, shown, text_width

MARGIN, GAP = 0.14, 0.22
TITLE_SIZE, NOTE_SIZE = TEXT + 2, TEXT - 0.5
LEGEND_LINE = 0.16
MOST_IN_LEGEND = 56


class NotebookFigure(Figure):
    """A figure that a notebook shows even though pyplot never saw it."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        file = io.BytesIO()
        save(self, file, "png")
        return file.getvalue(), {"width": round(self.get_figwidth() * DPI / 2)}


class Sheet:
    """A titled grid of panels, filled row by row. `note` says how to read it, and what is left out."""

    def __init__(self, title: str, note: str = "", columns: int = 1) -> None:
        # Until `finish`, the page is one inch square, so that fractions of it are inches.
        self._figure = NotebookFigure(figsize=(1, 1))
        self._canvas = FigureCanvasAgg(self._figure)
        self._title, self._note, self._columns = title, note, columns
        self._panels: list[Axes] = []

    def panel(self, width: float, height: float, title: str = "") -> Axes:
        axes = self._figure.add_axes((0, 0, width, height), title=title)
        self._panels.append(axes)
        return axes

    def drawing(self, x: tuple[float, float], y: tuple[float, float], title: str = "") -> Axes:
        """A panel with no axes, whose coordinates are inches."""
        axes = self.panel(x[1] - x[0], y[1] - y[0], title)
        axes.set(xlim=x, ylim=y)
        axes.set_axis_off()
        return axes

    def empty(self, message: str) -> Figure:
        """Finish with a sentence in place of the panels."""
        self._note = ""
        self.drawing((0, 3), (0, 0.4)).text(0, 0.2, message, color=MUTED, va="center")
        return self.finish()

    def finish(self) -> Figure:
        figure, renderer = self._figure, self._canvas.get_renderer()
        sizes = np.array([size_of(axes) for axes in self._panels])
        boxes = [axes.get_tightbbox(renderer) or axes.bbox for axes in self._panels]
        reach = np.array([box.extents for box in boxes]) / figure.dpi
        row, column = np.divmod(np.arange(len(sizes)), self._columns)
        # Panels line up by their top left corners.
        lefts, width = _tracks(column, -reach[:, 0], reach[:, 2])
        tops, height = _tracks(row, reach[:, 3] - sizes[:, 1], sizes[:, 1] - reach[:, 1])

        width = max(width, text_width(self._title, TITLE_SIZE), 3.2)
        note = textwrap.wrap(self._note, int(width * 72 / (0.56 * NOTE_SIZE)))
        width = max([width, *(text_width(line, NOTE_SIZE) for line in note)]) + 2 * MARGIN
        heading = MARGIN + 0.3 + 0.135 * len(note)
        height += heading + MARGIN
        figure.set_size_inches(width, height)
        for axes, (w, h), left, top in zip(self._panels, sizes, lefts, tops, strict=True):
            axes.set_position(
                ((MARGIN + left) / width, 1 - (heading + top + h) / height, w / width, h / height)
            )
        x = MARGIN / width
        figure.suptitle(self._title, x=x, y=1 - MARGIN / height, ha="left", size=TITLE_SIZE)
        figure.text(x, 1 - (MARGIN + 0.2) / height, "\n".join(note), va="top", size=NOTE_SIZE, color=MUTED)
        return figure


def _tracks(track: np.ndarray, before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, float]:
    """Each panel's offset and the whole length, when the panels of a row or column need this much room."""
    offsets, length = np.zeros(len(track)), 0.0
    for number in np.unique(track):
        members = track == number
        offsets[members] = length + before[members].max()
        length += before[members].max() + after[members].max() + GAP
    return offsets, length - GAP


def size_of(axes: Axes) -> tuple[float, float]:
    """In inches."""
    return axes.bbox.width / axes.figure.dpi, axes.bbox.height / axes.figure.dpi


def colour_bar(axes: Axes, colours: ScalarMappable, label: str, whole: bool = False) -> Colorbar:
    """A colour bar an inch high, at the top right of a panel. `whole` keeps its ticks to whole numbers."""
    width, height = size_of(axes)
    slot = axes.inset_axes((1 + 0.14 / width, 1 - 1 / height, 0.1 / width, 1 / height))
    bar = Colorbar(slot, colours, label=label, ticks=MaxNLocator(4, integer=whole))
    bar.outline.set_visible(False)
    return bar


def swatch(colour: str, marker: str = "o", area: float = 30) -> Line2D:
    return Line2D([], [], color=colour, marker=marker, markersize=area**0.5, markeredgewidth=0, linestyle="")


def legend(axes: Axes, entries: Iterable[tuple[object, Artist]], title: str = "", down: float = 0) -> None:
    """A legend right of a panel, `down` inches from its top, in as many columns as it needs."""
    listed: Sequence[tuple[object, Artist]] = list(entries)
    if len(listed) > MOST_IN_LEGEND:
        listed = [*listed[:MOST_IN_LEGEND], (f"and {len(listed) - MOST_IN_LEGEND:,} more", swatch("none"))]
    width, height = size_of(axes)
    box = axes.legend(
        [handle for _, handle in listed],
        [""] * len(listed),
        title=title,
        loc="upper left",
        bbox_to_anchor=(1 + 0.1 / width, 1 - down / height),
        ncols=max(1, -(-len(listed) // max(12, int(height / LEGEND_LINE) - 1))),
        alignment="left",
        borderaxespad=0,
        handlelength=1.4,
        handletextpad=0.4,
        columnspacing=1,
    )
    # Named afterwards, since some versions of matplotlib drop a label that starts with an underscore.
    for text, (name, _) in zip(box.get_texts(), listed, strict=True):
        text.set_text(shown(name))
