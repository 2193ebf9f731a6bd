"""The errors that the client raises."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    import grpc

    from chronotalk.v1.analyses_pb2 import Problem


class ChronotalkError(Exception):
    """Something stopped a request.

    `reason` is a stable code. `retryable` says whether the same request may work later.
    """

    def __init__(self, reason: str, message: str, *, retryable: bool = False) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message
        self.retryable = retryable

    def __str__(self) -> str:
        return f"{self.reason}: {self.message}"

    @classmethod
    def from_problems(cls, problems: Sequence["Problem"]) -> "Self | InputError":
        first = problems[0]
        kind = cls if first.retryable or first.reason in SERVER_FAULTS else InputError
        return kind(
            first.reason, " ".join(problem.message for problem in problems), retryable=first.retryable
        )


class InputError(ChronotalkError):
    """The request, its files or its credentials must change; the message says how."""


SERVER_FAULTS = frozenset({"INTERNAL", "STAGE_CRASHED"})
PASSING_CODES = frozenset({"UNAVAILABLE", "DEADLINE_EXCEEDED", "CANCELLED", "INTERNAL", "UNKNOWN"})
"""How gRPC reports a broken connection. The last two are for a stream that a proxy has reset."""
CONNECTION_LOST = "CONNECTION_LOST"


def problem_of(error: "grpc.RpcError") -> "Problem":
    """Read the reason that a Chronotalk service sent, or say that none answered."""
    from google.rpc.error_details_pb2 import ErrorInfo
    from grpc_status import rpc_status

    from chronotalk.v1.analyses_pb2 import Problem

    status = rpc_status.from_call(error)
    for detail in status.details if status else ():
        if detail.Unpack(info := ErrorInfo()):
            return Problem(
                reason=info.reason, message=status.message, retryable=info.metadata["retryable"] == "true"
            )
    if error.code().name in PASSING_CODES:
        return Problem(
            reason=CONNECTION_LOST, message=f"The server did not answer: {error.details()}", retryable=True
        )
    return Problem(reason="INTERNAL", message=f"The call failed with {error.code().name}: {error.details()}")
