"""The public API, read from the protos: each method that states a role, with its REST route."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from google.api import annotations_pb2 as http_annotations
from google.api.httpbody_pb2 import HttpBody
from google.protobuf.descriptor import FieldDescriptor, MethodDescriptor
from google.protobuf.message_factory import GetMessageClass

from chronotalk.v1 import analyses_pb2, annotations_pb2, datasets_pb2, results_pb2

PROJECT_ID = "[a-z0-9][a-z0-9_-]{0,62}"
_FILES = {"datasets": datasets_pb2, "analyses": analyses_pb2, "results": results_pb2}
_MEMBERS = {"projects": "project", "datasets": "dataset", "analyses": "analysis"}
_VARIABLE = re.compile(r"\{(?P<field>\w+)(?:=(?P<segments>[^}]+))?\}")


@dataclass(frozen=True)
class Method:
    service: str
    """The service of the suite that answers it."""
    descriptor: MethodDescriptor

    @property
    def name(self) -> str:
        return self.descriptor.name

    @cached_property
    def rpc_path(self) -> str:
        return f"/{self.descriptor.containing_service.full_name}/{self.name}"

    @cached_property
    def role(self) -> int:
        return self._option(annotations_pb2.role)

    @cached_property
    def request_type(self) -> Any:
        return GetMessageClass(self.descriptor.input_type)

    @cached_property
    def response_type(self) -> Any:
        return GetMessageClass(self.descriptor.output_type)

    @property
    def is_upload(self) -> bool:
        return self.descriptor.client_streaming

    @property
    def is_download(self) -> bool:
        return self.response_type is HttpBody

    @property
    def is_watch(self) -> bool:
        return self.descriptor.server_streaming and not self.is_download

    @cached_property
    def resource_field(self) -> str:
        """The request's field that says what it acts on, and so in which project."""
        return "name" if "name" in self.descriptor.input_type.fields_by_name else "parent"

    @cached_property
    def verb(self) -> str:
        return self._option(http_annotations.http).WhichOneof("pattern")

    @cached_property
    def body_field(self) -> str:
        """The field that a REST request's body fills: ``*`` for all of them, empty for none."""
        return self._option(http_annotations.http).body

    @cached_property
    def path_fields(self) -> dict[str, str]:
        """Each field that the path fills, with its template, such as ``projects/{project}``."""
        return {found["field"]: _template(found) for found in _VARIABLE.finditer(self._http_pattern)}

    @cached_property
    def path(self) -> str:
        """The route as OpenAPI writes it, such as ``/v1/projects/{project}/analyses``."""
        return _VARIABLE.sub(_template, self._http_pattern)

    @cached_property
    def route(self) -> str:
        """The same for Starlette, which must be told of a variable that spans segments."""
        return _VARIABLE.sub(
            lambda found: f"{{{found['field']}:path}}" if found["segments"] == "**" else _template(found),
            self._http_pattern,
        )

    @cached_property
    def query_fields(self) -> list[FieldDescriptor]:
        taken = {*self.path_fields, self.body_field}
        return [] if "*" in taken else [f for f in self.descriptor.input_type.fields if f.name not in taken]

    @property
    def _http_pattern(self) -> str:
        return getattr(self._option(http_annotations.http), self.verb)

    def _option(self, extension: Any) -> Any:
        return self.descriptor.GetOptions().Extensions[extension]


def _template(variable: re.Match[str]) -> str:
    if variable["segments"] in (None, "**"):
        return f"{{{variable['field']}}}"
    return re.sub(r"(\w+)/\*", lambda found: f"{found[1]}/{{{_MEMBERS[found[1]]}}}", variable["segments"])


METHODS = [
    method
    for service, module in _FILES.items()
    for described in module.DESCRIPTOR.services_by_name.values()
    for descriptor in described.methods
    if (method := Method(service, descriptor)).role
]
