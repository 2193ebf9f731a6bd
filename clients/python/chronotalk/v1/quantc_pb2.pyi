from chronotalk.v1 import validate_pb2 as _validate_pb2
from chronotalk.v1 import annotations_pb2 as _annotations_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable
from typing import ClassVar as _ClassVar, Optional as _Optional

DESCRIPTOR: _descriptor.FileDescriptor

class QuantcOptions(_message.Message):
    __slots__ = ("n_states", "start_genes", "start_state", "end_state", "cpi_cut", "transition_share", "min_detected", "selected_genes", "cluster_counts", "kmeans_starts", "landmarks", "single_log")
    N_STATES_FIELD_NUMBER: _ClassVar[int]
    START_GENES_FIELD_NUMBER: _ClassVar[int]
    START_STATE_FIELD_NUMBER: _ClassVar[int]
    END_STATE_FIELD_NUMBER: _ClassVar[int]
    CPI_CUT_FIELD_NUMBER: _ClassVar[int]
    TRANSITION_SHARE_FIELD_NUMBER: _ClassVar[int]
    MIN_DETECTED_FIELD_NUMBER: _ClassVar[int]
    SELECTED_GENES_FIELD_NUMBER: _ClassVar[int]
    CLUSTER_COUNTS_FIELD_NUMBER: _ClassVar[int]
    KMEANS_STARTS_FIELD_NUMBER: _ClassVar[int]
    LANDMARKS_FIELD_NUMBER: _ClassVar[int]
    SINGLE_LOG_FIELD_NUMBER: _ClassVar[int]
    n_states: int
    start_genes: _containers.RepeatedScalarFieldContainer[str]
    start_state: str
    end_state: str
    cpi_cut: float
    transition_share: float
    min_detected: float
    selected_genes: int
    cluster_counts: _containers.RepeatedScalarFieldContainer[int]
    kmeans_starts: int
    landmarks: int
    single_log: bool
    def __init__(self, n_states: _Optional[int] = ..., start_genes: _Optional[_Iterable[str]] = ..., start_state: _Optional[str] = ..., end_state: _Optional[str] = ..., cpi_cut: _Optional[float] = ..., transition_share: _Optional[float] = ..., min_detected: _Optional[float] = ..., selected_genes: _Optional[int] = ..., cluster_counts: _Optional[_Iterable[int]] = ..., kmeans_starts: _Optional[int] = ..., landmarks: _Optional[int] = ..., single_log: _Optional[bool] = ...) -> None: ...
