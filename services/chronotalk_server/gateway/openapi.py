"""The REST API's OpenAPI description and its docs page, from the protos' comments, rules and defaults."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from google.api import field_behavior_pb2
from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor

from chronotalk import __version__
from chronotalk.comments import comment
from chronotalk.options import OPTIONS
from chronotalk.v1 import validate_pb2
from chronotalk_server.gateway.access import ROLE_NAMES
from chronotalk_server.gateway.api import METHODS, Method

JSON_LINES = "application/x-ndjson"
Schema = dict[str, Any]

_TEXT: Schema = {"type": "string"}
_BYTES: Schema = {"type": "string", "format": "binary"}
_SCALARS: dict[int, Schema] = {
    FieldDescriptor.CPPTYPE_STRING: _TEXT,
    FieldDescriptor.CPPTYPE_BOOL: {"type": "boolean"},
    FieldDescriptor.CPPTYPE_DOUBLE: {"type": "number"},
    FieldDescriptor.CPPTYPE_FLOAT: {"type": "number"},
    FieldDescriptor.CPPTYPE_INT32: {"type": "integer", "format": "int32"},
    FieldDescriptor.CPPTYPE_UINT32: {"type": "integer", "minimum": 0, "maximum": 2**32 - 1},
    FieldDescriptor.CPPTYPE_INT64: {"type": "integer", "format": "int64"},
    FieldDescriptor.CPPTYPE_UINT64: {"type": "integer", "minimum": 0},
}
_WIDE_INTEGERS = FieldDescriptor.CPPTYPE_INT64, FieldDescriptor.CPPTYPE_UINT64
_WELL_KNOWN: dict[str, Schema] = {
    "google.protobuf.Timestamp": {"type": "string", "format": "date-time"},
    "google.protobuf.Struct": {"type": "object"},
    "google.protobuf.Empty": {"type": "object"},
}
_KEYWORDS = {
    "pattern": "pattern",
    "min_len": "minLength",
    "max_len": "maxLength",
    "gte": "minimum",
    "lte": "maximum",
    "gt": "exclusiveMinimum",
    "lt": "exclusiveMaximum",
    "min_items": "minItems",
    "max_items": "maxItems",
    "unique": "uniqueItems",
    "max_pairs": "maxProperties",
}


def _object(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties)}


_ERROR = _object(
    error=_object(
        code={"type": "integer"},
        status=_TEXT,
        message=_TEXT,
        details={
            "type": "array",
            "items": _object(
                reason=_TEXT, domain=_TEXT, metadata=_object(retryable={"enum": ["true", "false"]})
            ),
        },
    )
) | {"description": "A failure: error.details[0] has its stable reason, and metadata.retryable."}


@cache
def document() -> Schema:
    schemas = {"Error": _ERROR}
    paths: Schema = {}
    for method in METHODS:
        paths.setdefault(method.path, {})[method.verb] = _operation(method, schemas)
    services = dict.fromkeys(method.descriptor.containing_service for method in METHODS)
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Chronotalk",
            "version": __version__,
            "description": "Requests may spell a field as in the protos (edge_key) or in camel case (edgeKey).",
        },
        "tags": [{"name": service.name, "description": comment(service.full_name)} for service in services],
        "paths": paths,
        "security": [{"bearer": []}],
        "components": {
            "schemas": dict(sorted(schemas.items())),
            "securitySchemes": {
                "bearer": {"type": "http", "scheme": "bearer", "description": "An API key or an OIDC token."}
            },
        },
    }


@cache
def page() -> str:
    """The same for people: plain HTML, without scripts."""
    import jinja2

    template = Path(__file__).with_name("docs.html").read_text(encoding="utf-8")
    return jinja2.Template(template, autoescape=True, trim_blocks=True).render(document())


def _operation(method: Method, schemas: Schema) -> Schema:
    described = method.descriptor
    if method.is_download:
        answer = _content("*/*", {"format": "binary"})  # with no type, since the file may itself be JSON
    else:
        answer = _content(
            JSON_LINES if method.is_watch else "application/json", _message(described.output_type, schemas)
        )
    operation = {
        "operationId": method.name,
        "tags": [described.containing_service.name],
        "description": f"{comment(described.full_name)} Needs the {ROLE_NAMES[method.role]} role.",
        "parameters": [*_path_parameters(method), *map(_query_parameter, method.query_fields)],
        "responses": {
            "200": {"description": "Done.", **answer},
            "default": {
                "description": "Refused or failed.",
                **_content("application/json", _reference("Error")),
            },
        },
    }
    if method.is_upload:
        operation["requestBody"] = _content("application/octet-stream", _BYTES)
    elif method.body_field == "*":
        fields = [field for field in described.input_type.fields if field.name not in method.path_fields]
        schemas[described.input_type.name] = _properties(fields, schemas)
        operation["requestBody"] = _content("application/json", _reference(described.input_type.name))
    elif method.body_field:
        body = described.input_type.fields_by_name[method.body_field]
        operation["requestBody"] = _content("application/json", _value(body, schemas))
    return operation


def _path_parameters(method: Method) -> list[Schema]:
    parameters = []
    for name, template in method.path_fields.items():
        field = method.descriptor.input_type.fields_by_name[name]
        if "/" not in template:
            parameters.append(_query_parameter(field))
            continue
        # A resource name's pattern has the same segments as its template.
        patterns = _rules(field).string.pattern.strip("^$").split("/")
        for segment, pattern in zip(template.split("/"), patterns, strict=True):
            if (member := segment.strip("{}")) != segment:
                schema = _TEXT | {"pattern": f"^{pattern}$"}
                parameters.append({"name": member, "description": f"The {member}'s id.", "schema": schema})
    return [parameter | {"in": "path", "required": True} for parameter in parameters]


def _query_parameter(field: FieldDescriptor) -> Schema:
    return {
        "name": field.name,
        "in": "query",
        "required": _is_required(field),
        "description": comment(field.full_name),
        "schema": _SCALARS[field.cpp_type] | _constraints(_rules(field)),
    }


def _message(message: Descriptor, schemas: Schema) -> Schema:
    """A reference to a message's schema, which is added to `schemas`."""
    if message.full_name in _WELL_KNOWN:
        return _WELL_KNOWN[message.full_name]
    if message.name not in schemas:
        schemas[message.name] = {"description": comment(message.full_name)}
        schemas[message.name] |= _properties(list(message.fields), schemas)
    return _reference(message.name)


def _enum(enum: EnumDescriptor, schemas: Schema) -> Schema:
    meanings = [f"{value.name}: {comment(f'{enum.full_name}.{value.name}')}" for value in enum.values]
    description = "\n\n".join([comment(enum.full_name), *meanings])
    schemas[enum.name] = _TEXT | {"description": description, "enum": [value.name for value in enum.values]}
    return _reference(enum.name)


def _properties(fields: list[FieldDescriptor], schemas: Schema) -> Schema:
    return {
        "type": "object",
        "properties": {field.json_name: _field(field, schemas) for field in fields},
        "required": [field.json_name for field in fields if _is_required(field)],
    }


def _field(field: FieldDescriptor, schemas: Schema) -> Schema:
    rules = _rules(field)
    schema: Schema
    if field.message_type and field.message_type.GetOptions().map_entry:
        values = _value(field.message_type.fields_by_name["value"], schemas) | _constraints(rules.map.values)
        schema = {
            "type": "object",
            "propertyNames": _constraints(rules.map.keys),
            "additionalProperties": values,
        }
    elif field.is_repeated:
        schema = {"type": "array", "items": _value(field, schemas) | _constraints(rules.repeated.items)}
    else:
        schema = _value(field, schemas)
    schema = schema | _constraints(rules) | {"description": comment(field.full_name)}
    if field_behavior_pb2.OUTPUT_ONLY in _extension(field, field_behavior_pb2.field_behavior):
        schema["readOnly"] = True
    if (option := OPTIONS.get(field.name)) and option.field is field and option.default is not None:
        schema["default"] = option.default
    return schema


def _value(field: FieldDescriptor, schemas: Schema) -> Schema:
    if field.message_type:
        return _message(field.message_type, schemas)
    if field.enum_type:
        return _enum(field.enum_type, schemas)
    if field.cpp_type in _WIDE_INTEGERS:
        return {"type": "string", "format": "int64"}  # as protobuf writes them in JSON
    return _SCALARS[field.cpp_type]


def _constraints(rules: Any) -> Schema:
    """The protovalidate rules of one value, as JSON Schema."""
    if not (kind := rules.WhichOneof("type")):
        return {}
    stated = {rule.name: value for rule, value in getattr(rules, kind).ListFields()}
    choices = {"enum": list(stated["in"])} if "in" in stated else {}
    return choices | {_KEYWORDS[rule]: value for rule, value in stated.items() if rule in _KEYWORDS}


def _is_required(field: FieldDescriptor) -> bool:
    """Said outright, or implied by rules that the empty string breaks."""
    rules = _rules(field)
    needs_text = rules.string.min_len > 0 or not re.search(rules.string.pattern, "")
    return rules.required or (needs_text and not field.has_presence)


def _rules(field: FieldDescriptor) -> Any:
    return _extension(field, validate_pb2.field)


def _extension(field: FieldDescriptor, extension: Any) -> Any:
    return field.GetOptions().Extensions[extension]


def _reference(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _content(media_type: str, schema: Schema) -> Schema:
    return {"content": {media_type: {"schema": schema}}}
