"""Filters and page tokens, for lists and table queries alike."""

import base64
import hashlib
import json
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from chronotalk_server.methods.feedback import InputError

DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE = 50, 1000
_COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_CONDITION = re.compile(
    r"""\s* (?P<field>[A-Za-z_][A-Za-z0-9_.-]*) \s* (?P<comparison>[<>!]=|[<>=]) \s*
        (?: "(?P<quoted>(?:[^"\\\0]|\\[^\0])*)" | (?P<bare>[^\s"\0]+) ) (?: \s+AND\s+(?=\S) | \s*\Z )""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Condition:
    field: str
    compare: Callable[[Any, Any], Any]
    value: str


def parse_filter(text: str) -> list[Condition]:
    """Read comparisons joined by AND, the part of AIP-160 that we take."""
    conditions, position = [], 0
    while text[position:].strip():
        if not (match := _CONDITION.match(text, position)):
            message = (
                f'The filter cannot be read from {text[position:][:40]!r} on. Write: a = "text" AND b < 0.05'
            )
            raise InputError("INVALID_FILTER", message)
        value = match["bare"] or re.sub(r"\\(.)", r"\1", match["quoted"])
        conditions.append(Condition(match["field"], _COMPARISONS[match["comparison"]], value))
        position = match.end()
    return conditions


class Paging:
    """A request's page. A token is only a position, good for the query that gave it; it grants nothing."""

    def __init__(self, request: Any) -> None:
        self.size = min(request.page_size or DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE)
        self._given = request.page_token
        query = [value for field, value in request.ListFields() if not field.name.startswith("page_")]
        self._query = hashlib.sha256(json.dumps(query).encode()).hexdigest()[:12]

    def token(self, *position: object) -> str:
        return base64.urlsafe_b64encode(json.dumps([self._query, *position]).encode()).decode().rstrip("=")

    def position(self, *types: type) -> list[Any] | None:
        """Where the page starts, or None on the first."""
        if not self._given:
            return None
        try:
            query, *position = json.loads(base64.urlsafe_b64decode(self._given + "=="))
        except (ValueError, TypeError):
            query, position = None, []
        if (
            query != self._query
            or tuple(map(type, position)) != types
            or not all(str(part).isprintable() for part in position)
        ):
            raise InputError(
                "INVALID_PAGE_TOKEN", "The page token is not from this query. Start again without one."
            )
        return position
