"""Gets an analysis's input files into a dataset, sending only those that are not there yet."""

import shutil
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from chronotalk.connection import Connection
from chronotalk.options import OPTIONS
from chronotalk.sources import LocalFile, as_local_file
from chronotalk.v1 import datasets_pb2 as api

CHUNK_BYTES = 2**20


class Uploader:
    """With `in_place`, the services share this machine and read the files where they lie."""

    def __init__(self, connection: Connection, parent: str, scratch: Path, *, in_place: bool) -> None:
        self._connection = connection
        self._parent = parent
        self._scratch = scratch
        self._in_place = in_place

    def send(self, sources: dict[str, Any], dataset_name: str = "") -> tuple[str, dict[str, str]]:
        """Returns the dataset's name, and what each option now calls its file.

        Without `dataset_name`, the dataset is the one that belongs to the expression file's checksum.
        """
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        try:
            files = {
                name: self._prepare(name, source, folder, dataset_name) for name, source in sources.items()
            }
            dataset = self._dataset(dataset_name, files.get("expression"))
            return dataset.name, {name: self._add(dataset, file) for name, file in files.items()}
        finally:
            if not self._in_place:
                shutil.rmtree(folder)

    def _prepare(self, name: str, source: Any, folder: Path, dataset_name: str) -> LocalFile | str:
        if isinstance(source, str) and (
            source.startswith("s3://") or (dataset_name and not Path(source).exists())
        ):
            return source  # the server's to find
        (folder / name).mkdir()
        return as_local_file(source, OPTIONS[name], folder / name)

    def _dataset(self, name: str, expression: LocalFile | str | None) -> api.Dataset:
        stub = self._connection.datasets
        if name:
            return self._connection.call(stub.GetDataset, api.GetDatasetRequest(name=name))
        request = api.CreateDatasetRequest(parent=self._parent, request_id=uuid.uuid4().hex)
        if isinstance(expression, LocalFile):
            request.request_id, request.dataset.display_name = expression.sha256, expression.path.name
        elif expression:
            request.request_id = uuid.uuid5(uuid.NAMESPACE_URL, expression).hex
        return self._connection.call(stub.CreateDataset, request)

    def _add(self, dataset: api.Dataset, file: LocalFile | str) -> str:
        connection, stub = self._connection, self._connection.datasets
        if isinstance(file, str):
            if not file.startswith("s3://"):
                return file
            return connection.call(
                stub.ImportFile, api.ImportFileRequest(parent=dataset.name, uri=file), None
            ).sha256
        if self._in_place:
            connection.call(
                stub.ImportFile,
                api.ImportFileRequest(parent=dataset.name, uri=file.path.as_uri(), sha256=file.sha256),
            )
            file.check_unchanged()
        elif not any((held.sha256, held.filename) == (file.sha256, file.path.name) for held in dataset.files):
            connection.retrying(
                lambda: stub.UploadFile(_chunks(dataset.name, file), metadata=connection.metadata)
            )
        return file.sha256


def _chunks(dataset: str, file: LocalFile) -> Iterator[api.UploadFileRequest]:
    path = file.path
    yield api.UploadFileRequest(
        parent=dataset, filename=path.name, sha256=file.sha256, size_bytes=path.stat().st_size
    )
    with path.open("rb") as content:
        while data := content.read(CHUNK_BYTES):
            yield api.UploadFileRequest(data=data)
