"""Checks a request against the rules that its proto states."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import protovalidate
from google.protobuf.message import Message

from chronotalk.options import OPTIONS
from chronotalk_server.methods.feedback import InputError

MAX_SHOWN_CHARACTERS = 60


def violations(request: Message) -> list[InputError]:
    """One error for each rule that the request breaks; those of options have the reason INVALID_OPTION."""
    found = []
    for violation in protovalidate.collect_violations(request):
        field = violation.proto.field
        path = [element.field_name for element in field.elements] if field else ["request"]
        is_option = "options" in path and path[-1] in OPTIONS
        subject = OPTIONS[path[-1]].flag if is_option else ".".join(path)
        value = violation.field_value
        shown = f" (it is {value!r:.{MAX_SHOWN_CHARACTERS}})" if isinstance(value, str | int | float) else ""
        reason = "INVALID_OPTION" if is_option else "INVALID_REQUEST"
        found.append(InputError(reason, f"{subject} {violation.proto.message}{shown}."))
    return found


def refuse_any(errors: list[InputError]) -> None:
    """Raise all the errors as one."""
    if errors:
        raise InputError(errors[0].reason, " ".join(error.message for error in errors))


def validated(method: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    """Make a servicer's method refuse a request that breaks its rules."""

    @wraps(method)
    def checking(servicer: Any, request: Any, call: Any) -> Any:
        refuse_any(violations(request))
        return method(servicer, request, call)

    return checking
