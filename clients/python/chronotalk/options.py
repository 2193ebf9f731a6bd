"""The analysis options, read from the protos, where each is defined once."""

import difflib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from chronotalk.errors import InputError
from chronotalk.v1 import annotations_pb2, options_pb2, validate_pb2

GOALS = {
    name.removeprefix("GOAL_").lower(): number for name, number in annotations_pb2.Goal.items() if number
}
_TYPES: dict[int, type] = {
    FieldDescriptor.TYPE_STRING: str,
    FieldDescriptor.TYPE_BOOL: bool,
    FieldDescriptor.TYPE_DOUBLE: float,
}


def _traits(field: FieldDescriptor) -> annotations_pb2.Option:
    extensions: Any = field.GetOptions().Extensions
    return extensions[annotations_pb2.option]


@dataclass(frozen=True)
class Option:
    """One option: a field of one of the groups of ``Options``."""

    group: FieldDescriptor
    field: FieldDescriptor

    @property
    def name(self) -> str:
        return self.field.name

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def traits(self) -> annotations_pb2.Option:
        return _traits(self.field)

    @property
    def goals(self) -> list[int]:
        return list(self.traits.goals or _traits(self.group).goals)

    @property
    def value_type(self) -> type:
        return _TYPES.get(self.field.type, int)

    @property
    def default(self) -> Any:
        if not self.traits.HasField("default"):
            return None
        typed = self.traits.default
        read: Any = str if self.value_type is str else json.loads
        return [read(item) for item in typed.split(",")] if self.field.is_repeated else read(typed)

    @property
    def choices(self) -> list[str]:
        extensions: Any = self.field.GetOptions().Extensions
        rules = extensions[validate_pb2.field]
        return list(getattr((rules.repeated.items if self.field.is_repeated else rules).string, "in"))

    def get(self, options: options_pb2.Options) -> Any:
        """The option's value, or None if it is not set."""
        group = getattr(options, self.group.name)
        if self.field.is_repeated:
            return list(getattr(group, self.name)) or None
        return getattr(group, self.name) if group.HasField(self.name) else None

    def set(self, options: options_pb2.Options, value: Any) -> None:
        group = getattr(options, self.group.name)
        if self.field.is_repeated:
            getattr(group, self.name)[:] = value
        else:
            setattr(group, self.name, value)

    def set_as_given(self, options: options_pb2.Options, value: Any) -> None:
        """Set it from what a user writes: NumPy's scalars, ``1e5`` for a count, ``"a,b"`` or one item for a list."""
        try:
            if not self.field.is_repeated:
                self.set(options, self._convert(value))
            elif isinstance(value, str):
                items = [value] if self.traits.repeatable else value.split(",")
                self.set(options, [self.value_type(item) for item in items])
            else:
                self.set(options, [self._convert(item) for item in (value if _is_list(value) else [value])])
        except (TypeError, ValueError, OverflowError):
            raise InputError("INVALID_OPTION", f"{self.flag} cannot be {value!r:.60}.") from None

    def _convert(self, value: Any) -> Any:
        value = value.item() if getattr(value, "ndim", None) == 0 else value
        if not isinstance(value, str | int | float) or (
            isinstance(value, bool) and self.value_type is not bool
        ):
            raise TypeError(value)
        if self.value_type is str:
            return str(value)  # labels that look like numbers are text
        if (converted := self.value_type(value)) != value:
            raise ValueError(value)
        return converted


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", None) == 1


_GROUPS: Any = options_pb2.Options.DESCRIPTOR.fields
OPTIONS: dict[str, Option] = {
    field.name: Option(group, field) for group in _GROUPS for field in group.message_type.fields
}


def option_named(name: str) -> Option:
    if name not in OPTIONS:
        hint = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(name, OPTIONS, n=1))
        raise InputError("INVALID_OPTION", f"There is no option {name!r}.{hint}")
    return OPTIONS[name]


def set_in(options: options_pb2.Options) -> Iterator[tuple[Option, Any]]:
    """Each option that has a value, with that value."""
    for option in OPTIONS.values():
        if (value := option.get(options)) is not None:
            yield option, value
