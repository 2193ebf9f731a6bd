from chronotalk.v1 import annotations_pb2 as _annotations_pb2
from chronotalk.v1 import stage_pb2 as _stage_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PairsOptions(_message.Message):
    __slots__ = ("resource",)
    RESOURCE_FIELD_NUMBER: _ClassVar[int]
    resource: str
    def __init__(self, resource: _Optional[str] = ...) -> None: ...

class MatchPairsRequest(_message.Message):
    __slots__ = ("context", "pairs")
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    context: _stage_pb2.StageContext
    pairs: PairsOptions
    def __init__(self, context: _Optional[_Union[_stage_pb2.StageContext, _Mapping]] = ..., pairs: _Optional[_Union[PairsOptions, _Mapping]] = ...) -> None: ...
