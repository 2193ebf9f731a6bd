"""The public API as gRPC."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from functools import partial
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from grpc_status import rpc_status

from chronotalk_server.core.errors import ServiceError
from chronotalk_server.core.logs import REQUEST_ID_HEADER
from chronotalk_server.core.rpc import SERVER_OPTIONS
from chronotalk_server.gateway.api import METHODS, Method
from chronotalk_server.gateway.dispatch import Dispatcher, new_request_id
from chronotalk_server.methods.feedback import InputError

LIMITS = {
    "grpc.max_receive_message_length": 4 * 2**20,
    "grpc.max_metadata_size": 2**16,  # an OIDC token that lists many groups passes the usual 8 KiB
}


async def new_server(dispatcher: Dispatcher) -> grpc.aio.Server:
    server = grpc.aio.server(options=list((dict(SERVER_OPTIONS) | LIMITS).items()))
    handlers: dict[str, dict[str, Any]] = {}
    for method in METHODS:
        # On the wire every call is a stream each way, so one handler serves all four kinds.
        handler: Any = grpc.stream_stream_rpc_method_handler(partial(_answer, dispatcher, method))
        handlers.setdefault(method.descriptor.containing_service.full_name, {})[method.name] = handler
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler(*item) for item in handlers.items()]
    )

    checks = health.aio.HealthServicer()
    for service in handlers:
        await checks.set(service, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection([*handlers, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    return server


async def _answer(dispatcher: Dispatcher, method: Method, messages: AsyncIterator[bytes], call: Any) -> None:
    trailers = ((REQUEST_ID_HEADER, new_request_id()),)
    call.set_trailing_metadata(trailers)
    authorization = dict(call.invocation_metadata()).get("authorization", "")
    try:
        async with aclosing(dispatcher.call(method, authorization, _parsed(method, messages))) as responses:
            async for response in responses:
                await call.write(response.SerializeToString())
    except ServiceError as failure:
        status = rpc_status.to_status(failure.status())
        await call.abort(status.code, status.details, (*status.trailing_metadata, *trailers))


async def _parsed(method: Method, messages: AsyncIterator[bytes]) -> AsyncIterator[Any]:
    try:
        async for message in messages:
            yield method.request_type.FromString(message)
    except DecodeError:
        name = method.descriptor.input_type.full_name
        raise InputError("INVALID_REQUEST", f"The request is not a {name} message.") from None
