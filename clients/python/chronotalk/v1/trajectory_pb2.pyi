from chronotalk.v1 import validate_pb2 as _validate_pb2
from chronotalk.v1 import annotations_pb2 as _annotations_pb2
from chronotalk.v1 import cshmm_pb2 as _cshmm_pb2
from chronotalk.v1 import quantc_pb2 as _quantc_pb2
from chronotalk.v1 import stage_pb2 as _stage_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class TrajectoryOptions(_message.Message):
    __slots__ = ("edge_key", "position_key", "pseudotime_key", "stretch", "lineage_keys", "trajectory", "infer", "time_key", "time_order", "weight_keys", "principal_graph")
    EDGE_KEY_FIELD_NUMBER: _ClassVar[int]
    POSITION_KEY_FIELD_NUMBER: _ClassVar[int]
    PSEUDOTIME_KEY_FIELD_NUMBER: _ClassVar[int]
    STRETCH_FIELD_NUMBER: _ClassVar[int]
    LINEAGE_KEYS_FIELD_NUMBER: _ClassVar[int]
    TRAJECTORY_FIELD_NUMBER: _ClassVar[int]
    INFER_FIELD_NUMBER: _ClassVar[int]
    TIME_KEY_FIELD_NUMBER: _ClassVar[int]
    TIME_ORDER_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_KEYS_FIELD_NUMBER: _ClassVar[int]
    PRINCIPAL_GRAPH_FIELD_NUMBER: _ClassVar[int]
    edge_key: str
    position_key: str
    pseudotime_key: str
    stretch: str
    lineage_keys: _containers.RepeatedScalarFieldContainer[str]
    trajectory: str
    infer: str
    time_key: str
    time_order: _containers.RepeatedScalarFieldContainer[str]
    weight_keys: _containers.RepeatedScalarFieldContainer[str]
    principal_graph: str
    def __init__(self, edge_key: _Optional[str] = ..., position_key: _Optional[str] = ..., pseudotime_key: _Optional[str] = ..., stretch: _Optional[str] = ..., lineage_keys: _Optional[_Iterable[str]] = ..., trajectory: _Optional[str] = ..., infer: _Optional[str] = ..., time_key: _Optional[str] = ..., time_order: _Optional[_Iterable[str]] = ..., weight_keys: _Optional[_Iterable[str]] = ..., principal_graph: _Optional[str] = ...) -> None: ...

class BuildTrajectoryRequest(_message.Message):
    __slots__ = ("context", "tree", "cshmm", "quantc", "subset", "groupby", "min_cells", "seed")
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    TREE_FIELD_NUMBER: _ClassVar[int]
    CSHMM_FIELD_NUMBER: _ClassVar[int]
    QUANTC_FIELD_NUMBER: _ClassVar[int]
    SUBSET_FIELD_NUMBER: _ClassVar[int]
    GROUPBY_FIELD_NUMBER: _ClassVar[int]
    MIN_CELLS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    context: _stage_pb2.StageContext
    tree: TrajectoryOptions
    cshmm: _cshmm_pb2.CshmmOptions
    quantc: _quantc_pb2.QuantcOptions
    subset: _containers.RepeatedScalarFieldContainer[str]
    groupby: str
    min_cells: int
    seed: int
    def __init__(self, context: _Optional[_Union[_stage_pb2.StageContext, _Mapping]] = ..., tree: _Optional[_Union[TrajectoryOptions, _Mapping]] = ..., cshmm: _Optional[_Union[_cshmm_pb2.CshmmOptions, _Mapping]] = ..., quantc: _Optional[_Union[_quantc_pb2.QuantcOptions, _Mapping]] = ..., subset: _Optional[_Iterable[str]] = ..., groupby: _Optional[str] = ..., min_cells: _Optional[int] = ..., seed: _Optional[int] = ...) -> None: ...
