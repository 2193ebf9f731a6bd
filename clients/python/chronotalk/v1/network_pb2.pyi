from chronotalk.v1 import validate_pb2 as _validate_pb2
from chronotalk.v1 import annotations_pb2 as _annotations_pb2
from chronotalk.v1 import stage_pb2 as _stage_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class NetworkOptions(_message.Message):
    __slots__ = ("pathway", "targets", "genes", "progeny_targets", "soptsc_variant", "n_bootstrap", "top_cells", "between_cells", "grn_genes", "grn_fraction", "discretiser", "n_bins", "multilayer", "state_threshold", "target_fraction", "marker_fraction", "state_target_fraction", "target_marker_fraction", "layer_markers", "layer_targets", "informative_genes")
    PATHWAY_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    GENES_FIELD_NUMBER: _ClassVar[int]
    PROGENY_TARGETS_FIELD_NUMBER: _ClassVar[int]
    SOPTSC_VARIANT_FIELD_NUMBER: _ClassVar[int]
    N_BOOTSTRAP_FIELD_NUMBER: _ClassVar[int]
    TOP_CELLS_FIELD_NUMBER: _ClassVar[int]
    BETWEEN_CELLS_FIELD_NUMBER: _ClassVar[int]
    GRN_GENES_FIELD_NUMBER: _ClassVar[int]
    GRN_FRACTION_FIELD_NUMBER: _ClassVar[int]
    DISCRETISER_FIELD_NUMBER: _ClassVar[int]
    N_BINS_FIELD_NUMBER: _ClassVar[int]
    MULTILAYER_FIELD_NUMBER: _ClassVar[int]
    STATE_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    TARGET_FRACTION_FIELD_NUMBER: _ClassVar[int]
    MARKER_FRACTION_FIELD_NUMBER: _ClassVar[int]
    STATE_TARGET_FRACTION_FIELD_NUMBER: _ClassVar[int]
    TARGET_MARKER_FRACTION_FIELD_NUMBER: _ClassVar[int]
    LAYER_MARKERS_FIELD_NUMBER: _ClassVar[int]
    LAYER_TARGETS_FIELD_NUMBER: _ClassVar[int]
    INFORMATIVE_GENES_FIELD_NUMBER: _ClassVar[int]
    pathway: str
    targets: str
    genes: str
    progeny_targets: int
    soptsc_variant: str
    n_bootstrap: int
    top_cells: int
    between_cells: str
    grn_genes: int
    grn_fraction: float
    discretiser: str
    n_bins: int
    multilayer: bool
    state_threshold: float
    target_fraction: float
    marker_fraction: float
    state_target_fraction: float
    target_marker_fraction: float
    layer_markers: int
    layer_targets: int
    informative_genes: int
    def __init__(self, pathway: _Optional[str] = ..., targets: _Optional[str] = ..., genes: _Optional[str] = ..., progeny_targets: _Optional[int] = ..., soptsc_variant: _Optional[str] = ..., n_bootstrap: _Optional[int] = ..., top_cells: _Optional[int] = ..., between_cells: _Optional[str] = ..., grn_genes: _Optional[int] = ..., grn_fraction: _Optional[float] = ..., discretiser: _Optional[str] = ..., n_bins: _Optional[int] = ..., multilayer: _Optional[bool] = ..., state_threshold: _Optional[float] = ..., target_fraction: _Optional[float] = ..., marker_fraction: _Optional[float] = ..., state_target_fraction: _Optional[float] = ..., target_marker_fraction: _Optional[float] = ..., layer_markers: _Optional[int] = ..., layer_targets: _Optional[int] = ..., informative_genes: _Optional[int] = ...) -> None: ...

class MatchPathwayRequest(_message.Message):
    __slots__ = ("context", "goal", "network", "subset", "groupby", "min_cells")
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    GOAL_FIELD_NUMBER: _ClassVar[int]
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    SUBSET_FIELD_NUMBER: _ClassVar[int]
    GROUPBY_FIELD_NUMBER: _ClassVar[int]
    MIN_CELLS_FIELD_NUMBER: _ClassVar[int]
    context: _stage_pb2.StageContext
    goal: _annotations_pb2.Goal
    network: NetworkOptions
    subset: _containers.RepeatedScalarFieldContainer[str]
    groupby: str
    min_cells: int
    def __init__(self, context: _Optional[_Union[_stage_pb2.StageContext, _Mapping]] = ..., goal: _Optional[_Union[_annotations_pb2.Goal, str]] = ..., network: _Optional[_Union[NetworkOptions, _Mapping]] = ..., subset: _Optional[_Iterable[str]] = ..., groupby: _Optional[str] = ..., min_cells: _Optional[int] = ...) -> None: ...

class BuildNetworkRequest(_message.Message):
    __slots__ = ("context", "goal", "network", "subset", "groupby", "min_cells", "seed", "time_key", "time_order")
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    GOAL_FIELD_NUMBER: _ClassVar[int]
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    SUBSET_FIELD_NUMBER: _ClassVar[int]
    GROUPBY_FIELD_NUMBER: _ClassVar[int]
    MIN_CELLS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    TIME_KEY_FIELD_NUMBER: _ClassVar[int]
    TIME_ORDER_FIELD_NUMBER: _ClassVar[int]
    context: _stage_pb2.StageContext
    goal: _annotations_pb2.Goal
    network: NetworkOptions
    subset: _containers.RepeatedScalarFieldContainer[str]
    groupby: str
    min_cells: int
    seed: int
    time_key: str
    time_order: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, context: _Optional[_Union[_stage_pb2.StageContext, _Mapping]] = ..., goal: _Optional[_Union[_annotations_pb2.Goal, str]] = ..., network: _Optional[_Union[NetworkOptions, _Mapping]] = ..., subset: _Optional[_Iterable[str]] = ..., groupby: _Optional[str] = ..., min_cells: _Optional[int] = ..., seed: _Optional[int] = ..., time_key: _Optional[str] = ..., time_order: _Optional[_Iterable[str]] = ...) -> None: ...
