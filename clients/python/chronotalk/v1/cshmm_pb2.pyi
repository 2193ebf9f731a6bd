from chronotalk.v1 import validate_pb2 as _validate_pb2
from chronotalk.v1 import annotations_pb2 as _annotations_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable
from typing import ClassVar as _ClassVar, Optional as _Optional

DESCRIPTOR: _descriptor.FileDescriptor

class CshmmOptions(_message.Message):
    __slots__ = ("cshmm_iterations", "cshmm_model", "cshmm_genes", "cshmm_clusters", "cshmm_grid", "cshmm_max_rate", "cshmm_penalty", "cshmm_sigma_floor")
    CSHMM_ITERATIONS_FIELD_NUMBER: _ClassVar[int]
    CSHMM_MODEL_FIELD_NUMBER: _ClassVar[int]
    CSHMM_GENES_FIELD_NUMBER: _ClassVar[int]
    CSHMM_CLUSTERS_FIELD_NUMBER: _ClassVar[int]
    CSHMM_GRID_FIELD_NUMBER: _ClassVar[int]
    CSHMM_MAX_RATE_FIELD_NUMBER: _ClassVar[int]
    CSHMM_PENALTY_FIELD_NUMBER: _ClassVar[int]
    CSHMM_SIGMA_FLOOR_FIELD_NUMBER: _ClassVar[int]
    cshmm_iterations: int
    cshmm_model: str
    cshmm_genes: int
    cshmm_clusters: _containers.RepeatedScalarFieldContainer[int]
    cshmm_grid: int
    cshmm_max_rate: float
    cshmm_penalty: float
    cshmm_sigma_floor: float
    def __init__(self, cshmm_iterations: _Optional[int] = ..., cshmm_model: _Optional[str] = ..., cshmm_genes: _Optional[int] = ..., cshmm_clusters: _Optional[_Iterable[int]] = ..., cshmm_grid: _Optional[int] = ..., cshmm_max_rate: _Optional[float] = ..., cshmm_penalty: _Optional[float] = ..., cshmm_sigma_floor: _Optional[float] = ...) -> None: ...
