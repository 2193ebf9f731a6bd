from chronotalk.v1 import validate_pb2 as _validate_pb2
from chronotalk.v1 import annotations_pb2 as _annotations_pb2
from chronotalk.v1 import stage_pb2 as _stage_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ScoringOptions(_message.Message):
    __slots__ = ("n_perms", "fdr", "timing", "adaptive")
    N_PERMS_FIELD_NUMBER: _ClassVar[int]
    FDR_FIELD_NUMBER: _ClassVar[int]
    TIMING_FIELD_NUMBER: _ClassVar[int]
    ADAPTIVE_FIELD_NUMBER: _ClassVar[int]
    n_perms: int
    fdr: float
    timing: bool
    adaptive: bool
    def __init__(self, n_perms: _Optional[int] = ..., fdr: _Optional[float] = ..., timing: _Optional[bool] = ..., adaptive: _Optional[bool] = ...) -> None: ...

class ScoreRequest(_message.Message):
    __slots__ = ("context", "scoring", "seed")
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    SCORING_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    context: _stage_pb2.StageContext
    scoring: ScoringOptions
    seed: int
    def __init__(self, context: _Optional[_Union[_stage_pb2.StageContext, _Mapping]] = ..., scoring: _Optional[_Union[ScoringOptions, _Mapping]] = ..., seed: _Optional[int] = ...) -> None: ...
