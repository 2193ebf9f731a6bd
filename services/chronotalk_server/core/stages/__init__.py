"""The stages of an analysis: which service runs each, and through which RPC."""

import importlib
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from chronotalk.v1 import (
    comparison_pb2,
    ingest_pb2,
    network_pb2,
    pairs_pb2,
    profiling_pb2,
    results_pb2,
    scoring_pb2,
    trajectory_pb2,
)


@dataclass(frozen=True)
class Stage:
    name: str
    service: str
    module_name: str
    """The module of that service which has ``VERSION`` and ``stage(request, work)``."""
    request_type: type[Message]

    @property
    def method(self) -> MethodDescriptor:
        services: Any = self.request_type.DESCRIPTOR.file.services_by_name.values()
        return next(
            m for s in services for m in s.methods if GetMessageClass(m.input_type) is self.request_type
        )

    def load(self) -> ModuleType:
        """Import the stage only when it is needed: some take a second."""
        return importlib.import_module(f"chronotalk_server.{self.service}.{self.module_name}")


STAGES = {
    stage.name: stage
    for stage in (
        Stage("survey", "datasets", "survey", ingest_pb2.SurveyRequest),
        Stage("pairs", "profiling", "pairs", pairs_pb2.MatchPairsRequest),
        Stage("pathway", "network", "pathway", network_pb2.MatchPathwayRequest),
        Stage("design", "results", "design", comparison_pb2.CheckDesignRequest),
        Stage("matrix", "datasets", "matrix", ingest_pb2.StoreMatrixRequest),
        Stage("trajectory", "trajectory", "stage", trajectory_pb2.BuildTrajectoryRequest),
        Stage("profiling", "profiling", "stage", profiling_pb2.BuildProfilesRequest),
        Stage("scoring", "scoring", "stage", scoring_pb2.ScoreRequest),
        Stage("network", "network", "stage", network_pb2.BuildNetworkRequest),
        Stage("comparison", "results", "comparison", comparison_pb2.CompareRequest),
        Stage("results", "results", "assembly", results_pb2.AssembleResultRequest),
    )
}
