"""The protos' comments, which are the help text of the CLI and of the REST API."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorSet

_NAMED_CHILDREN = {"message_type", "nested_type", "enum_type", "service", "method", "field", "value"}


def comment(full_name: str) -> str:
    """The comment above a service, method, message, field or enum, as one line."""
    return _comments().get(full_name, "")


@cache
def _comments() -> dict[str, str]:
    # Generated modules drop comments, so they come from a descriptor set that keeps them.
    descriptors = FileDescriptorSet.FromString(
        Path(__file__).with_name("v1").joinpath("descriptors.binpb").read_bytes()
    )
    found: dict[str, str] = {}
    for file in descriptors.file:
        if file.package == "chronotalk.v1":
            text = {
                tuple(at.path): at.leading_comments
                for at in file.source_code_info.location
                if at.leading_comments
            }
            found |= {
                name: " ".join(text.get(path, "").split()) for name, path in _walk(file, file.package, ())
            }
    return found


def _walk(node: Any, name: str, path: tuple[int, ...]) -> Iterator[tuple[str, tuple[int, ...]]]:
    yield name, path
    for field, children in node.ListFields():
        if field.name in _NAMED_CHILDREN:
            for index, child in enumerate(children):
                yield from _walk(child, f"{name}.{child.name}", (*path, field.number, index))
