from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class StageContext(_message.Message):
    __slots__ = ("prefix", "inputs", "files", "isolate")
    class InputsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Artifact
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Artifact, _Mapping]] = ...) -> None: ...
    class FilesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: InputFile
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[InputFile, _Mapping]] = ...) -> None: ...
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    ISOLATE_FIELD_NUMBER: _ClassVar[int]
    prefix: str
    inputs: _containers.MessageMap[str, Artifact]
    files: _containers.MessageMap[str, InputFile]
    isolate: bool
    def __init__(self, prefix: _Optional[str] = ..., inputs: _Optional[_Mapping[str, Artifact]] = ..., files: _Optional[_Mapping[str, InputFile]] = ..., isolate: _Optional[bool] = ...) -> None: ...

class InputFile(_message.Message):
    __slots__ = ("filename", "sha256", "key", "local_path", "modified_ns")
    FILENAME_FIELD_NUMBER: _ClassVar[int]
    SHA256_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    LOCAL_PATH_FIELD_NUMBER: _ClassVar[int]
    MODIFIED_NS_FIELD_NUMBER: _ClassVar[int]
    filename: str
    sha256: str
    key: str
    local_path: str
    modified_ns: int
    def __init__(self, filename: _Optional[str] = ..., sha256: _Optional[str] = ..., key: _Optional[str] = ..., local_path: _Optional[str] = ..., modified_ns: _Optional[int] = ...) -> None: ...

class Artifact(_message.Message):
    __slots__ = ("format_version", "stage", "prefix", "files", "notes", "summary_json", "seconds")
    FORMAT_VERSION_FIELD_NUMBER: _ClassVar[int]
    STAGE_FIELD_NUMBER: _ClassVar[int]
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_JSON_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    format_version: int
    stage: str
    prefix: str
    files: _containers.RepeatedCompositeFieldContainer[ArtifactFile]
    notes: _containers.RepeatedCompositeFieldContainer[Note]
    summary_json: str
    seconds: float
    def __init__(self, format_version: _Optional[int] = ..., stage: _Optional[str] = ..., prefix: _Optional[str] = ..., files: _Optional[_Iterable[_Union[ArtifactFile, _Mapping]]] = ..., notes: _Optional[_Iterable[_Union[Note, _Mapping]]] = ..., summary_json: _Optional[str] = ..., seconds: _Optional[float] = ...) -> None: ...

class ArtifactFile(_message.Message):
    __slots__ = ("path", "sha256", "size_bytes")
    PATH_FIELD_NUMBER: _ClassVar[int]
    SHA256_FIELD_NUMBER: _ClassVar[int]
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    path: str
    sha256: str
    size_bytes: int
    def __init__(self, path: _Optional[str] = ..., sha256: _Optional[str] = ..., size_bytes: _Optional[int] = ...) -> None: ...

class Note(_message.Message):
    __slots__ = ("kind", "code", "message")
    KIND_FIELD_NUMBER: _ClassVar[int]
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    kind: str
    code: str
    message: str
    def __init__(self, kind: _Optional[str] = ..., code: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("stage", "done", "total", "warnings")
    STAGE_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    stage: str
    done: int
    total: int
    warnings: _containers.RepeatedCompositeFieldContainer[Note]
    def __init__(self, stage: _Optional[str] = ..., done: _Optional[int] = ..., total: _Optional[int] = ..., warnings: _Optional[_Iterable[_Union[Note, _Mapping]]] = ...) -> None: ...

class StageEvent(_message.Message):
    __slots__ = ("progress", "artifact", "reused")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    REUSED_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    artifact: Artifact
    reused: bool
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., artifact: _Optional[_Union[Artifact, _Mapping]] = ..., reused: _Optional[bool] = ...) -> None: ...
