"""Run the stages that read a user's files in this process, with no server around them."""

from pathlib import Path
from typing import Any

import pandas as pd

from chronotalk.v1.ingest_pb2 import InputOptions, StoreMatrixRequest, SurveyRequest
from chronotalk.v1.pairs_pb2 import MatchPairsRequest, PairsOptions
from chronotalk.v1.stage_pb2 import InputFile, StageContext
from chronotalk_server.core.artifacts import StoredArtifact
from chronotalk_server.core.dataset import Dataset
from chronotalk_server.core.settings import Limits, Settings
from chronotalk_server.core.stages import STAGES
from chronotalk_server.core.stages.execution import execute
from chronotalk_server.core.store import open_store
from chronotalk_server.methods.feedback import Notes, ignore_progress


class Ingest:
    """The artifacts of one expression file, stored under `home`. Surveying it is part of making this."""

    def __init__(
        self,
        home: Path,
        expression: Path,
        cells: Path | None = None,
        *,
        layer: str = "",
        scale: str = "auto",
        limits: Limits | None = None,
        **survey_flags: bool,
    ) -> None:
        self._settings = Settings(home=home, limits=limits or Limits())
        self._options = InputOptions(layer=layer, scale=scale)
        self._expression = expression
        self.artifacts: dict[str, StoredArtifact] = {}
        self.dataset = Dataset(self.artifacts)
        self._run(
            "survey", SurveyRequest(input=self._options, **survey_flags), expression=expression, cells=cells
        )

    def store_matrix(self) -> Dataset:
        self._run("matrix", StoreMatrixRequest(input=self._options), expression=self._expression)
        return self.dataset

    def match_pairs(self, resource: Path | str = "default") -> pd.DataFrame:
        file = resource if isinstance(resource, Path) else None
        self._run("pairs", MatchPairsRequest(pairs=PairsOptions(resource=str(resource))), resource=file)
        return self.artifacts["pairs"].table("pairs")

    @property
    def notes(self) -> dict[str, str]:
        """The message of each note so far, by its code."""
        return {
            note.code: note.message for stored in self.artifacts.values() for note in stored.manifest.notes
        }

    def _run(self, stage: str, request: Any, **files: Path | None) -> None:
        named = {
            option: InputFile(filename=path.name, local_path=str(path), modified_ns=path.stat().st_mtime_ns)
            for option, path in files.items()
            if path
        }
        inputs = {name: stored.manifest for name, stored in self.artifacts.items()}
        request.context.CopyFrom(StageContext(prefix="projects/local/datasets/0", inputs=inputs, files=named))
        store = open_store(self._settings)
        manifest = execute(STAGES[stage], request, self._settings, store, ignore_progress, Notes())
        self.artifacts[stage] = StoredArtifact(store, manifest, self._settings.home)
