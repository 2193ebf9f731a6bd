from chronotalk.v1 import validate_pb2 as _validate_pb2
from chronotalk.v1 import annotations_pb2 as _annotations_pb2
from chronotalk.v1 import stage_pb2 as _stage_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class InputOptions(_message.Message):
    __slots__ = ("expression", "cells", "layer", "scale")
    EXPRESSION_FIELD_NUMBER: _ClassVar[int]
    CELLS_FIELD_NUMBER: _ClassVar[int]
    LAYER_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    expression: str
    cells: str
    layer: str
    scale: str
    def __init__(self, expression: _Optional[str] = ..., cells: _Optional[str] = ..., layer: _Optional[str] = ..., scale: _Optional[str] = ...) -> None: ...

class SurveyRequest(_message.Message):
    __slots__ = ("context", "input", "describe", "allow_negative")
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    DESCRIBE_FIELD_NUMBER: _ClassVar[int]
    ALLOW_NEGATIVE_FIELD_NUMBER: _ClassVar[int]
    context: _stage_pb2.StageContext
    input: InputOptions
    describe: bool
    allow_negative: bool
    def __init__(self, context: _Optional[_Union[_stage_pb2.StageContext, _Mapping]] = ..., input: _Optional[_Union[InputOptions, _Mapping]] = ..., describe: _Optional[bool] = ..., allow_negative: _Optional[bool] = ...) -> None: ...

class StoreMatrixRequest(_message.Message):
    __slots__ = ("context", "input")
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    context: _stage_pb2.StageContext
    input: InputOptions
    def __init__(self, context: _Optional[_Union[_stage_pb2.StageContext, _Mapping]] = ..., input: _Optional[_Union[InputOptions, _Mapping]] = ...) -> None: ...
