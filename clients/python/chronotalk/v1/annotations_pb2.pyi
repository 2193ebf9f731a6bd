from google.protobuf import descriptor_pb2 as _descriptor_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Goal(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    GOAL_UNSPECIFIED: _ClassVar[Goal]
    GOAL_RUN: _ClassVar[Goal]
    GOAL_TRAJECTORY: _ClassVar[Goal]
    GOAL_SIGNAL: _ClassVar[Goal]
    GOAL_GRN: _ClassVar[Goal]
    GOAL_INSPECT: _ClassVar[Goal]

class Role(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ROLE_UNSPECIFIED: _ClassVar[Role]
    ROLE_READ: _ClassVar[Role]
    ROLE_WRITE: _ClassVar[Role]
GOAL_UNSPECIFIED: Goal
GOAL_RUN: Goal
GOAL_TRAJECTORY: Goal
GOAL_SIGNAL: Goal
GOAL_GRN: Goal
GOAL_INSPECT: Goal
ROLE_UNSPECIFIED: Role
ROLE_READ: Role
ROLE_WRITE: Role
OPTION_FIELD_NUMBER: _ClassVar[int]
option: _descriptor.FieldDescriptor
ROLE_FIELD_NUMBER: _ClassVar[int]
role: _descriptor.FieldDescriptor

class Option(_message.Message):
    __slots__ = ("default", "goals", "file", "bundled", "column", "repeatable")
    DEFAULT_FIELD_NUMBER: _ClassVar[int]
    GOALS_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    BUNDLED_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    REPEATABLE_FIELD_NUMBER: _ClassVar[int]
    default: str
    goals: _containers.RepeatedScalarFieldContainer[Goal]
    file: bool
    bundled: _containers.RepeatedScalarFieldContainer[str]
    column: bool
    repeatable: bool
    def __init__(self, default: _Optional[str] = ..., goals: _Optional[_Iterable[_Union[Goal, str]]] = ..., file: _Optional[bool] = ..., bundled: _Optional[_Iterable[str]] = ..., column: _Optional[bool] = ..., repeatable: _Optional[bool] = ...) -> None: ...
