"""Who is calling, and what they may do."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import jwt

from chronotalk.v1.annotations_pb2 import ROLE_READ, ROLE_WRITE
from chronotalk_server.core.database import Database
from chronotalk_server.core.errors import Code, ServiceError
from chronotalk_server.core.settings import Settings
from chronotalk_server.gateway import keys
from chronotalk_server.gateway.api import PROJECT_ID
from chronotalk_server.gateway.oidc import Issuer
from chronotalk_server.methods.feedback import InputError

CONCURRENT_LOOKUPS = 4
ROLES = {"read": ROLE_READ, "write": ROLE_WRITE}
ROLE_NAMES: dict[int, str] = {role: name for name, role in ROLES.items()}
_BEARER = re.compile(r"(?i:bearer) +([!-~]+) *")
_GRANT = re.compile(f"chronotalk:({PROJECT_ID}):({'|'.join(ROLES)})")
_RESOURCE = re.compile(rf"projects/({PROJECT_ID})(?:/|\Z)")


@dataclass(frozen=True)
class Caller:
    name: str
    """``key:<id>`` or ``oidc:<subject>``."""
    roles: dict[str, int]
    """By project."""
    key: str = field(default="", repr=False)

    def may(self, role: int, project: str) -> bool:
        return self.roles.get(project, 0) >= role


def project_in(resource: str) -> str:
    if not (found := _RESOURCE.match(resource)):
        message = "A name starts with projects/ID, where ID has lower-case letters, digits, - and _."
        raise InputError("INVALID_REQUEST", message)
    return found[1]


def denied(role: int, project: str) -> ServiceError:
    """The same words whether or not the project or the resource exists."""
    message = f"This credential does not have the {ROLE_NAMES[role]} role in project {project}."
    return ServiceError(Code.PERMISSION_DENIED, "PERMISSION_DENIED", message)


class Authenticator:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._issuer = Issuer(settings) if settings.oidc_issuer else None
        self._roles_claim = settings.oidc_roles_claim
        # Threads of its own, so that a status call never queues behind writes to the audit log.
        self._lookups = ThreadPoolExecutor(CONCURRENT_LOOKUPS, thread_name_prefix="keys")

    async def identify(self, authorization: str) -> Caller:
        """The caller behind an ``authorization`` header."""
        if not (bearer := _BEARER.fullmatch(authorization)):
            raise _unauthenticated(
                "Send a key or a token: set CHRONOTALK_TOKEN, or the header 'Authorization: Bearer KEY'."
            )
        if self._issuer is None or bearer[1].startswith(keys.PREFIX):
            return await self._holder_of_key(bearer[1])
        return await self._holder_of_token(self._issuer, bearer[1])

    async def confirm(self, caller: Caller) -> None:
        """End a stream whose key has been revoked since it began. A token need only be good at the start."""
        if caller.key:
            await self._holder_of_key(caller.key)

    async def _holder_of_key(self, key: str) -> Caller:
        # Never cached, so that a revocation holds at once on every replica.
        row = await asyncio.wrap_future(self._lookups.submit(keys.find, self._database, key))
        if row is None:
            raise _unauthenticated("The key is unknown or revoked. Ask the operator for a new one.")
        return Caller(f"key:{row.id}", {row.project: row.role}, key)

    async def _holder_of_token(self, issuer: Issuer, token: str) -> Caller:
        try:
            claims = await issuer.claims(token)
        except jwt.PyJWTError as error:
            raise _unauthenticated(f"The token is refused. {error}.") from None
        listed = claims.get(self._roles_claim)
        roles: dict[str, int] = {}
        for entry in listed if isinstance(listed, list) else str(listed).split():
            if grant := _GRANT.fullmatch(str(entry)):
                roles[grant[1]] = max(ROLES[grant[2]], roles.get(grant[1], 0))
        return Caller(f"oidc:{claims['sub']}", roles)


def _unauthenticated(message: str) -> ServiceError:
    return ServiceError(Code.UNAUTHENTICATED, "UNAUTHENTICATED", message)
