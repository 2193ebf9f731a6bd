"""Forwards calls to the services behind the gateway."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any

import grpc

from chronotalk.errors import CONNECTION_LOST
from chronotalk.v1.annotations_pb2 import ROLE_READ
from chronotalk_server.core.errors import Code, ServiceError, explain, unavailable
from chronotalk_server.core.rpc import CHANNEL_OPTIONS
from chronotalk_server.core.runtime import Runtime
from chronotalk_server.gateway.api import METHODS, Method

LOOKUP_SECONDS = 60

logger = logging.getLogger(__name__)


class Backends:
    """A forwarded call carries the suite's own headers, and none of the caller's."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._channels = {service: self._connect(service) for service in {m.service for m in METHODS}}
        self._watches: set[grpc.aio.Call] = set()

    async def forward(
        self, method: Method, first: Any, rest: AsyncIterator[Any]
    ) -> AsyncGenerator[Any, None]:
        """Yield the service's answers. `rest` is read only for an upload."""
        call = self._start(method, first)
        try:
            if method.is_watch:
                self._watches.add(call)
            if method.descriptor.server_streaming:
                while (response := await call.read()) is not grpc.aio.EOF:  # type: ignore[attr-defined]
                    yield response
            else:
                yield await (_upload(call, first, rest) if method.is_upload else call)
        except grpc.aio.AioRpcError as error:
            raise _for_caller(error, method.service) from None
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise unavailable("SHUTTING_DOWN", "This server is shutting down. Watch again.") from None
        finally:
            self._watches.discard(call)
            call.cancel()

    def end_watches(self) -> None:
        """Send watchers to another replica, since waiting for them would only delay a shutdown."""
        for call in list(self._watches):
            call.cancel()

    async def close(self) -> None:
        for channel in self._channels.values():
            await channel.close()

    def _connect(self, service: str) -> grpc.aio.Channel:
        address = self._runtime.address(service)
        if credentials := self._runtime.channel_credentials(service):
            return grpc.aio.secure_channel(address, credentials, CHANNEL_OPTIONS)
        return grpc.aio.insecure_channel(address, CHANNEL_OPTIONS)

    def _start(self, method: Method, request: Any) -> Any:
        channel = self._channels[method.service]
        rpc = method.rpc_path, method.request_type.SerializeToString, method.response_type.FromString
        # Transfers, imports and dry runs take as long as their files are large.
        deadline, metadata = self._runtime.settings.stage_deadline_seconds, self._runtime.metadata()
        if method.is_upload:
            return channel.stream_unary(*rpc)(timeout=deadline, metadata=metadata)
        if method.descriptor.server_streaming:
            return channel.unary_stream(*rpc)(request, timeout=deadline, metadata=metadata)
        timeout = LOOKUP_SECONDS if method.role == ROLE_READ else deadline
        return channel.unary_unary(*rpc)(request, timeout=timeout, metadata=metadata)


async def _upload(call: Any, first: Any, rest: AsyncIterator[Any]) -> Any:
    """Pass on one message at a time, and stop as soon as either side gives up."""

    async def send() -> None:
        await call.write(first)
        async for request in rest:
            await call.write(request)
        await call.done_writing()

    sending, answer = asyncio.create_task(send()), asyncio.ensure_future(call)
    try:
        await asyncio.wait([sending, answer], return_when=asyncio.FIRST_COMPLETED)
        if sending.done() and (error := sending.exception()) and not call.done():
            raise error
        return await answer
    finally:
        sending.cancel()
        answer.cancel()


def _for_caller(error: grpc.aio.AioRpcError, service: str) -> ServiceError:
    """A service's own refusal as it is; trouble between the services without the suite's addresses."""
    failure = explain(error)
    if failure.reason != CONNECTION_LOST and failure.code is not Code.UNAUTHENTICATED:
        return failure
    logger.warning("The %s service cannot be reached: %s", service, failure)
    return unavailable("SERVICE_UNAVAILABLE", f"The {service} service cannot be reached. Try again.")
