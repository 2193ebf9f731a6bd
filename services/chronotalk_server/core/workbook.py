"""The sheets of an xlsx workbook, as rows of text."""

import re
from pathlib import Path

from chronotalk_server.core import delimited, unpacking
from chronotalk_server.core.delimited import Row
from chronotalk_server.methods.feedback import InputError

_MAX_SHEET_FIELDS = 20_000_000


def read_sheets(path: Path, filename: str, max_bytes: int) -> list[list[Row]]:
    """Every sheet as a full grid, in which a whole number has no ``.0``."""
    from python_calamine import CalamineError, CalamineWorkbook

    _check_workbook_size(path, filename, max_bytes)
    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        return [
            [
                [_cell_text(cell) for cell in row]
                for row in workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
            ]
            for name in workbook.sheet_names
        ]
    except CalamineError as error:
        raise InputError(
            "NOT_A_TABLE", f"{filename!r} is not a whole xlsx workbook; save it again."
        ) from error


def _check_workbook_size(path: Path, filename: str, max_bytes: int) -> None:
    """A sheet is loaded as a full grid, so one stray cell in its far corner would fill the memory."""
    with unpacking.open_zip(path, filename, max_bytes) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError("NOT_A_TABLE", f"{filename!r} is a zip but no xlsx workbook; unpack it first.")
        for member in archive.infolist():
            n_rows = n_columns = 0
            for cell in re.finditer(rb"""\sr=["']([A-Z]{1,3})(\d{1,9})["'][^>/]*>""", archive.read(member)):
                column = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(cell[1])))
                n_rows, n_columns = max(n_rows, int(cell[2])), max(n_columns, column)
            delimited.check_grid(n_rows, n_columns, _MAX_SHEET_FIELDS, filename)


def _cell_text(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else delimited.clean(str(value))
