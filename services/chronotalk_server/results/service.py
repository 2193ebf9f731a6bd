"""The public results API."""

import mimetypes
from collections.abc import Iterator
from typing import BinaryIO

import grpc
from google.api.httpbody_pb2 import HttpBody

from chronotalk.v1 import analyses_pb2, results_pb2_grpc
from chronotalk.v1 import results_pb2 as api
from chronotalk.v1.stage_pb2 import Artifact
from chronotalk_server.core.artifacts import PUBLISHED_TABLES, file_key
from chronotalk_server.core.errors import Code, ServiceError, not_found
from chronotalk_server.core.runtime import Runtime
from chronotalk_server.core.store import CHUNK_BYTES
from chronotalk_server.core.validation import validated

GET_ANALYSIS = analyses_pb2.DESCRIPTOR.services_by_name["AnalysesService"].methods_by_name["GetAnalysis"]
LOOKUP_SECONDS = 20


def add_service(server: grpc.Server, runtime: Runtime) -> str:
    results_pb2_grpc.add_ResultsServiceServicer_to_server(Results(runtime), server)
    return api.DESCRIPTOR.services_by_name["ResultsService"].full_name


class Results:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    @validated
    def QueryTable(self, request: api.QueryTableRequest, _: grpc.ServicerContext) -> api.QueryTableResponse:
        from chronotalk_server.results.query import query_table

        with self._open(request.name, f"{PUBLISHED_TABLES}/{request.table}.parquet") as file:
            return query_table(file, request)

    @validated
    def DownloadFile(self, request: api.DownloadFileRequest, _: grpc.ServicerContext) -> Iterator[HttpBody]:
        whole_type = None if request.offset else mimetypes.guess_type(request.path)[0]
        content_type = whole_type or "application/octet-stream"
        with self._open(request.name, request.path) as file:
            file.seek(min(request.offset, file.seek(0, 2)))
            yield HttpBody(content_type=content_type, data=file.read(CHUNK_BYTES))
            while data := file.read(CHUNK_BYTES):
                yield HttpBody(data=data)

    def _open(self, name: str, path: str) -> BinaryIO:
        result = self._result_of(name)
        try:
            return self._runtime.store.open(
                next(file_key(result, file) for file in result.files if file.path == path)
            )
        except (StopIteration, FileNotFoundError):
            raise not_found(f"In the result of {name}, {path!r}") from None

    def _result_of(self, name: str) -> Artifact:
        request = analyses_pb2.GetAnalysisRequest(name=name)
        analysis = self._runtime.call("analyses", GET_ANALYSIS, request, timeout=LOOKUP_SECONDS)
        if analysis.state != analysis.STATE_SUCCEEDED:
            message = f"The analysis has no result; it is {analysis.State.Name(analysis.state)}."
            raise ServiceError(
                Code.FAILED_PRECONDITION, "NO_RESULT", message, retryable=not analysis.HasField("end_time")
            )
        return analysis.result
