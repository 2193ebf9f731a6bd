"""The figures, the page and the workbook of a result."""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

from chronotalk import plot
from chronotalk.result import Result
from chronotalk_server.core.workspace import Workspace
from chronotalk_server.results.tables import Parts

from .figure_data import write_figure_data
from .html import Picture, write_page
from .payload import pack
from .workbook import write_workbook

_log = logging.getLogger(__name__)


def write_report(parts: Parts, work: Workspace) -> None:
    """Add to a result folder that has its tables and its provenance."""
    result = Result(work.folder)
    write_figure_data(result, parts, work)
    n_notes = len(work.notes)
    with ThreadPoolExecutor(1) as pool:  # packing is mostly compression, which can run beside the drawing
        payloads = pool.map(pack, [result.part(split) for split in result.splits] or [result])
        pictures = _write_figures(result, work)
        result.provenance["warnings"] += [
            asdict(note) | {"stage": "results", "split": ""} for note in work.notes[n_notes:]
        ]
        write_page(result, list(payloads), pictures)
    write_workbook(result, work.progress)


def _write_figures(result: Result, work: Workspace) -> list[Picture]:
    """Write each figure as SVG and PNG. One that cannot be drawn costs a warning, and not the analysis."""
    pictures, entries = [], plot.figures_of(result)
    for done, entry in enumerate(entries):
        work.progress(done, len(entries))
        svg, png = (work.output(f"figures/{entry.name}.{kind}") for kind in ("svg", "png"))
        try:
            figure = entry.draw()
            plot.save(figure, svg)
            plot.save(figure, png)
        except Exception as error:
            _log.exception("The figure %s failed", entry.name)
            work.notes.warn(
                "FIGURE_FAILED",
                f"The figure {entry.name} could not be drawn ({error!r}). The tables are unaffected.",
            )
            svg.unlink(missing_ok=True)
        else:
            pictures.append(
                Picture(figure.get_suptitle(), svg, figure.get_figwidth(), figure.get_figheight())
            )
    return pictures
