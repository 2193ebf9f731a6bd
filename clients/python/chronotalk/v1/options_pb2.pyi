from chronotalk.v1 import validate_pb2 as _validate_pb2
from chronotalk.v1 import annotations_pb2 as _annotations_pb2
from chronotalk.v1 import comparison_pb2 as _comparison_pb2
from chronotalk.v1 import cshmm_pb2 as _cshmm_pb2
from chronotalk.v1 import ingest_pb2 as _ingest_pb2
from chronotalk.v1 import network_pb2 as _network_pb2
from chronotalk.v1 import pairs_pb2 as _pairs_pb2
from chronotalk.v1 import profiling_pb2 as _profiling_pb2
from chronotalk.v1 import quantc_pb2 as _quantc_pb2
from chronotalk.v1 import scoring_pb2 as _scoring_pb2
from chronotalk.v1 import trajectory_pb2 as _trajectory_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Options(_message.Message):
    __slots__ = ("input", "study", "tree", "pairs", "profiling", "scoring", "comparison", "network", "cshmm", "quantc", "output")
    INPUT_FIELD_NUMBER: _ClassVar[int]
    STUDY_FIELD_NUMBER: _ClassVar[int]
    TREE_FIELD_NUMBER: _ClassVar[int]
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    PROFILING_FIELD_NUMBER: _ClassVar[int]
    SCORING_FIELD_NUMBER: _ClassVar[int]
    COMPARISON_FIELD_NUMBER: _ClassVar[int]
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    CSHMM_FIELD_NUMBER: _ClassVar[int]
    QUANTC_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    input: _ingest_pb2.InputOptions
    study: StudyOptions
    tree: _trajectory_pb2.TrajectoryOptions
    pairs: _pairs_pb2.PairsOptions
    profiling: _profiling_pb2.ProfilingOptions
    scoring: _scoring_pb2.ScoringOptions
    comparison: _comparison_pb2.ComparisonOptions
    network: _network_pb2.NetworkOptions
    cshmm: _cshmm_pb2.CshmmOptions
    quantc: _quantc_pb2.QuantcOptions
    output: OutputOptions
    def __init__(self, input: _Optional[_Union[_ingest_pb2.InputOptions, _Mapping]] = ..., study: _Optional[_Union[StudyOptions, _Mapping]] = ..., tree: _Optional[_Union[_trajectory_pb2.TrajectoryOptions, _Mapping]] = ..., pairs: _Optional[_Union[_pairs_pb2.PairsOptions, _Mapping]] = ..., profiling: _Optional[_Union[_profiling_pb2.ProfilingOptions, _Mapping]] = ..., scoring: _Optional[_Union[_scoring_pb2.ScoringOptions, _Mapping]] = ..., comparison: _Optional[_Union[_comparison_pb2.ComparisonOptions, _Mapping]] = ..., network: _Optional[_Union[_network_pb2.NetworkOptions, _Mapping]] = ..., cshmm: _Optional[_Union[_cshmm_pb2.CshmmOptions, _Mapping]] = ..., quantc: _Optional[_Union[_quantc_pb2.QuantcOptions, _Mapping]] = ..., output: _Optional[_Union[OutputOptions, _Mapping]] = ...) -> None: ...

class StudyOptions(_message.Message):
    __slots__ = ("subset", "split_by", "groupby", "sample_key", "min_cells", "seed")
    SUBSET_FIELD_NUMBER: _ClassVar[int]
    SPLIT_BY_FIELD_NUMBER: _ClassVar[int]
    GROUPBY_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_KEY_FIELD_NUMBER: _ClassVar[int]
    MIN_CELLS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    subset: _containers.RepeatedScalarFieldContainer[str]
    split_by: str
    groupby: str
    sample_key: str
    min_cells: int
    seed: int
    def __init__(self, subset: _Optional[_Iterable[str]] = ..., split_by: _Optional[str] = ..., groupby: _Optional[str] = ..., sample_key: _Optional[str] = ..., min_cells: _Optional[int] = ..., seed: _Optional[int] = ...) -> None: ...

class OutputOptions(_message.Message):
    __slots__ = ("report",)
    REPORT_FIELD_NUMBER: _ClassVar[int]
    report: bool
    def __init__(self, report: _Optional[bool] = ...) -> None: ...
