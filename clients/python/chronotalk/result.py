"""A finished analysis, read from its folder."""

import json
import shutil
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chronotalk.errors import InputError
from chronotalk.folder import read_manifest, replace_result

if TYPE_CHECKING:
    import pandas as pd


class Result:
    """Each table is an attribute, such as ``result.interactions``; `tables` lists them.

    ``Result("out/")`` opens one that was saved.
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).absolute()
        if not (self.folder / "provenance.json").is_file():
            raise InputError("NOT_A_RESULT", f"{str(folder)!r} holds no Chronotalk result.")
        self._read: dict[str, pd.DataFrame] = {}

    def __repr__(self) -> str:
        return f"{self.summary()}\n\nTables: {', '.join(self.tables)}"

    def __getattr__(self, name: str) -> "pd.DataFrame":
        if name.startswith("_") or name == "folder" or name not in self.tables:
            raise AttributeError(f"This result has no table {name!r}.")
        return self.table(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    @cached_property
    def provenance(self) -> dict[str, Any]:
        """Input checksums, resolved parameters, versions, timings, findings, warnings and notes."""
        return json.loads((self.folder / "provenance.json").read_bytes())

    @cached_property
    def tables(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("tables/*.parquet"))

    def table(self, name: str) -> "pd.DataFrame":
        import pandas as pd

        if name not in self._read:
            self._read[name] = pd.read_parquet(self.folder / "tables" / f"{name}.parquet")
        return self._read[name]

    def summary(self) -> str:
        """What was read, matched and left out; what to doubt; and the top findings."""
        sections = []
        for title, key in ("What was done", "notes"), ("Warnings", "warnings"), ("Findings", "findings"):
            lines = [
                f"[{note['split']}] {note['message']}" if note["split"] else note["message"]
                for note in self.provenance[key]
            ]
            if lines:
                sections.append("\n  ".join([title, *lines]))
        return "\n\n".join(sections)

    def save(self, folder: str | Path) -> None:
        """Copy the result to `folder`, in place of any earlier one."""
        replace_result(
            Path(folder),
            read_manifest(self.folder),
            lambda path, target: shutil.copyfile(self.folder / path, target),
        )
