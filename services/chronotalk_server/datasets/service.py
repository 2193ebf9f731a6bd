"""The public datasets API."""

import itertools
import re
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import grpc
import sqlalchemy as sa
from google.protobuf.empty_pb2 import Empty

from chronotalk.v1 import datasets_pb2 as api
from chronotalk.v1 import datasets_pb2_grpc
from chronotalk_server.core.database.catalogue import files_of, is_live, newest_first, project_of
from chronotalk_server.core.database.schema import datasets
from chronotalk_server.core.errors import not_found
from chronotalk_server.core.runtime import Runtime
from chronotalk_server.core.validation import refuse_any, validated, violations
from chronotalk_server.datasets import deletion, intake

SWEEP_SECONDS = 60


def add_service(server: grpc.Server, runtime: Runtime) -> str:
    datasets_pb2_grpc.add_DatasetsServiceServicer_to_server(Datasets(runtime), server)
    if not runtime.embedded:
        runtime.repeat(lambda: deletion.sweep(runtime), SWEEP_SECONDS)
    return api.DESCRIPTOR.services_by_name["DatasetsService"].full_name


class Datasets:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._database = runtime.database

    @validated
    def CreateDataset(self, request: api.CreateDatasetRequest, _: grpc.ServicerContext) -> api.Dataset:
        # A laptop's database is temporary, so there the client's checksum names the dataset and finds its cache.
        by_checksum = self._runtime.embedded and re.fullmatch("[0-9a-f]{64}", request.request_id)
        name = f"{request.parent}/datasets/{request.request_id if by_checksum else uuid.uuid4().hex}"
        project, now = project_of(name), time.time()
        with suppress(sa.exc.IntegrityError), self._database.transaction() as transaction:
            if by_checksum:
                transaction.execute(
                    datasets.delete().where(datasets.c.name == name, datasets.c.deleted.is_not(None))
                )
            transaction.execute(
                datasets.insert().values(
                    name=name,
                    project=project,
                    request_id=request.request_id or None,
                    display_name=request.dataset.display_name,
                    labels=dict(request.dataset.labels),
                    created=now,
                    used=now,
                )
            )
        same_request = (datasets.c.project == project) & (datasets.c.request_id == request.request_id)
        return self._find(same_request if request.request_id else is_live(name), name)

    @validated
    def GetDataset(self, request: api.GetDatasetRequest, _: grpc.ServicerContext) -> api.Dataset:
        return self._find(is_live(request.name), request.name)

    @validated
    def ListDatasets(
        self, request: api.ListDatasetsRequest, _: grpc.ServicerContext
    ) -> api.ListDatasetsResponse:
        with self._database.transaction() as transaction:
            rows, token = newest_first(
                transaction, datasets, request, datasets.c.deleted.is_(None), display_name=str
            )
            return api.ListDatasetsResponse(
                datasets=[_message(transaction, row) for row in rows], next_page_token=token
            )

    @validated
    def DeleteDataset(self, request: api.DeleteDatasetRequest, _: grpc.ServicerContext) -> Empty:
        if not deletion.delete_dataset(self._runtime, request.name):
            # This may be the retry of a deletion that the store failed: say that it is gone only once it is.
            deletion.finish_deletions(self._runtime, datasets.c.name == request.name)
            raise not_found(request.name)
        return Empty()

    def UploadFile(self, requests: Iterator[api.UploadFileRequest], _: grpc.ServicerContext) -> api.File:
        first = next(requests, api.UploadFileRequest())
        refuse_any(violations(first))
        chunks = (request.data for request in itertools.chain([first], requests))
        return intake.receive(
            self._runtime, first.parent, first.filename, chunks, first.sha256, first.size_bytes
        )

    @validated
    def ImportFile(self, request: api.ImportFileRequest, _: grpc.ServicerContext) -> api.File:
        if self._runtime.embedded and request.uri.startswith("file://"):
            return intake.link(self._runtime, request)
        return intake.copy_object(self._runtime, request)

    def _find(self, condition: sa.ColumnElement[bool], name: str) -> api.Dataset:
        with self._database.transaction() as transaction:
            if (row := transaction.execute(datasets.select().where(condition)).first()) is None:
                raise not_found(name)
            return _message(transaction, row)


def _message(transaction: sa.Connection, row: sa.Row[Any]) -> api.Dataset:
    dataset = api.Dataset(name=row.name, display_name=row.display_name, labels=row.labels)
    dataset.create_time.FromMilliseconds(int(row.created * 1000))
    for file in files_of(transaction, row.name):
        dataset.files.add(filename=file.filename, sha256=file.sha256, size_bytes=file.size_bytes)
    return dataset
