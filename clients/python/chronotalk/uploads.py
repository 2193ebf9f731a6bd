"""Gets an analysis's input files into a dataset, sending only those that are not there yet."""

import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from chronotalk.backend import Backend
from chronotalk.connection import Connection
from chronotalk.options import OPTIONS
from chronotalk.sources import LocalFile, as_local_file
from chronotalk.v1 import datasets_pb2 as api

CHUNK_BYTES = 2**20


class Uploader:
    """With a `backend`, the services share this machine and read the files where they lie."""

    def __init__(self, connection: Connection, parent: str, backend: Backend | None) -> None:
        self._connection = connection
        self._parent = parent
        self._backend = backend

    @contextmanager
    def sent(self, sources: dict[str, Any], dataset_name: str = "") -> Iterator[tuple[str, dict[str, str]]]:
        """Yields the dataset's name, and what each option now calls its file.

        Without `dataset_name`, the dataset is the one that belongs to the expression file's checksum.
        """
        backend = self._backend
        with ExitStack() as held:
            with tempfile.TemporaryDirectory(
                prefix="chronotalk-", dir=backend.scratch if backend else None
            ) as temporary:
                scratch = Path(temporary).absolute()
                files = {
                    name: _prepare(name, source, scratch, dataset_name) for name, source in sources.items()
                }
                dataset = self._dataset(dataset_name, files.get("expression"))
                inputs = held.enter_context(backend.holding(dataset.name)) if backend else None
                names = {}
                for name, file in files.items():
                    if isinstance(file, str):
                        names[name] = self._import(dataset, file) if file.startswith("s3://") else file
                    elif inputs:
                        names[name] = self._link(dataset, file, _lasting_path(file, scratch, inputs))
                    else:
                        names[name] = self._upload(dataset, file)
            yield dataset.name, names

    def _dataset(self, name: str, expression: LocalFile | str | None) -> api.Dataset:
        stub = self._connection.datasets
        if name:
            return self._connection.call(stub.GetDataset, api.GetDatasetRequest(name=name))
        request = api.CreateDatasetRequest(parent=self._parent, request_id=uuid.uuid4().hex)
        if isinstance(expression, LocalFile):
            request.request_id, request.dataset.display_name = (
                expression.sha256,
                _legible(expression.path.name),
            )
        elif expression:
            request.request_id = uuid.uuid5(uuid.NAMESPACE_URL, expression).hex
        return self._connection.call(stub.CreateDataset, request)

    def _import(self, dataset: api.Dataset, uri: str, sha256: str = "") -> str:
        request = api.ImportFileRequest(parent=dataset.name, uri=uri, sha256=sha256)
        return self._connection.call(self._connection.datasets.ImportFile, request, timeout=None).sha256

    def _link(self, dataset: api.Dataset, file: LocalFile, path: Path) -> str:
        self._import(dataset, path.as_uri(), file.sha256)
        if file.path.exists():  # else it was the client's own, and has been moved
            file.check_unchanged()
        return file.sha256

    def _upload(self, dataset: api.Dataset, file: LocalFile) -> str:
        connection, filename = self._connection, _legible(file.path.name)

        def chunks() -> Iterator[api.UploadFileRequest]:
            yield api.UploadFileRequest(
                parent=dataset.name,
                filename=filename,
                sha256=file.sha256,
                size_bytes=file.path.stat().st_size,
            )
            with file.path.open("rb") as content:
                while data := content.read(CHUNK_BYTES):
                    yield api.UploadFileRequest(data=data)

        def attempt() -> None:
            file.check_unchanged()  # here, as gRPC hides what goes wrong among the chunks
            connection.datasets.UploadFile(chunks(), metadata=connection.metadata)

        if not any((held.sha256, held.filename) == (file.sha256, filename) for held in dataset.files):
            connection.retrying(attempt)
        return file.sha256


def _prepare(name: str, source: Any, scratch: Path, dataset_name: str) -> LocalFile | str:
    if isinstance(source, str) and (
        source.startswith("s3://") or (dataset_name and not Path(source).expanduser().exists())
    ):
        return source  # the server's to find
    (scratch / name).mkdir()
    return as_local_file(source, OPTIONS[name], scratch / name)


def _lasting_path(file: LocalFile, scratch: Path, inputs: Path) -> Path:
    """A path to the file that outlasts `scratch`, and that a message can carry."""
    is_temporary = file.path.is_relative_to(scratch)
    if not is_temporary and _legible(str(file.path)) == str(file.path):
        return file.path
    lasting = inputs / (file.sha256 if is_temporary else uuid.uuid4().hex) / _legible(file.path.name)
    lasting.parent.mkdir(parents=True, exist_ok=True)
    if is_temporary:
        os.utime(file.path, (0, 0))  # so that a job which reads an equal copy there sees no change
        file.path.replace(lasting)
    else:
        lasting.symlink_to(file.path)
    return lasting


def _legible(name: str) -> str:
    """A name on disk may hold control characters, and bytes that are not UTF-8."""
    return "".join(character if character.isprintable() else "?" for character in name)
