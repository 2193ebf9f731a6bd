from chronotalk.v1 import annotations_pb2 as _annotations_pb2
from chronotalk.v1 import stage_pb2 as _stage_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class NetworkOptions(_message.Message):
    __slots__ = ("pathway", "targets", "genes")
    PATHWAY_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    GENES_FIELD_NUMBER: _ClassVar[int]
    pathway: str
    targets: str
    genes: str
    def __init__(self, pathway: _Optional[str] = ..., targets: _Optional[str] = ..., genes: _Optional[str] = ...) -> None: ...

class MatchPathwayRequest(_message.Message):
    __slots__ = ("context", "goal", "network", "resource")
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    GOAL_FIELD_NUMBER: _ClassVar[int]
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    RESOURCE_FIELD_NUMBER: _ClassVar[int]
    context: _stage_pb2.StageContext
    goal: _annotations_pb2.Goal
    network: NetworkOptions
    resource: str
    def __init__(self, context: _Optional[_Union[_stage_pb2.StageContext, _Mapping]] = ..., goal: _Optional[_Union[_annotations_pb2.Goal, str]] = ..., network: _Optional[_Union[NetworkOptions, _Mapping]] = ..., resource: _Optional[str] = ...) -> None: ...

class BuildNetworkRequest(_message.Message):
    __slots__ = ("context", "goal", "network", "subset", "groupby", "min_cells", "seed")
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    GOAL_FIELD_NUMBER: _ClassVar[int]
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    SUBSET_FIELD_NUMBER: _ClassVar[int]
    GROUPBY_FIELD_NUMBER: _ClassVar[int]
    MIN_CELLS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    context: _stage_pb2.StageContext
    goal: _annotations_pb2.Goal
    network: NetworkOptions
    subset: _containers.RepeatedScalarFieldContainer[str]
    groupby: str
    min_cells: int
    seed: int
    def __init__(self, context: _Optional[_Union[_stage_pb2.StageContext, _Mapping]] = ..., goal: _Optional[_Union[_annotations_pb2.Goal, str]] = ..., network: _Optional[_Union[NetworkOptions, _Mapping]] = ..., subset: _Optional[_Iterable[str]] = ..., groupby: _Optional[str] = ..., min_cells: _Optional[int] = ..., seed: _Optional[int] = ...) -> None: ...
