"""The three ways in which a file joins a dataset: uploaded, copied from a bucket, or read in place."""

import hashlib
import os
import time
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote_to_bytes

from chronotalk.v1 import datasets_pb2 as api
from chronotalk_server.core.database.catalogue import file_key, files_of, project_of, use_dataset
from chronotalk_server.core.database.schema import files
from chronotalk_server.core.errors import Code, ServiceError, over_limit
from chronotalk_server.core.runtime import Runtime
from chronotalk_server.core.scratch import scratch_folder
from chronotalk_server.core.store import CHUNK_BYTES
from chronotalk_server.methods.feedback import InputError, listing


def receive(
    runtime: Runtime, dataset: str, filename: str, chunks: Iterable[bytes], sha256: str, size_bytes: int
) -> api.File:
    """Store a stream of bytes, once it has proved to have the checksum `sha256`, if that is given."""
    limits = runtime.settings.limits
    with runtime.database.transaction() as transaction:
        use_dataset(transaction, dataset)
        if len(files_of(transaction, dataset)) >= limits.files:
            raise over_limit("files", limits.files, "The dataset has no room for another file")

    def check_size(size: int) -> None:
        if size > limits.upload_bytes:
            raise over_limit("upload_bytes", limits.upload_bytes, f"{filename} has at least {size:,} bytes")

    check_size(size_bytes)
    digest = hashlib.sha256()
    with scratch_folder(runtime.settings.home) as scratch:
        with (scratch / "upload").open("wb") as spool:
            for chunk in chunks:
                check_size(spool.tell() + len(chunk))
                digest.update(chunk)
                spool.write(chunk)
            file = api.File(filename=filename, sha256=digest.hexdigest(), size_bytes=spool.tell())
        if sha256 and sha256.lower() != file.sha256:
            message = f"{filename} arrived with SHA-256 {file.sha256}, not the one given. Send it again."
            raise InputError("CHECKSUM_MISMATCH", message)
        runtime.store.put(file_key(dataset, file.sha256), scratch / "upload")
    try:
        return _register(runtime, dataset, file)
    except ServiceError as error:
        if error.code is Code.NOT_FOUND:  # the dataset was deleted meanwhile
            runtime.store.delete_prefix(dataset)
        raise


def copy_object(runtime: Runtime, request: api.ImportFileRequest) -> api.File:
    """Copy an object from a prefix that the operator has allowed for the project."""
    settings, uri = runtime.settings, request.uri
    allowed = [
        f"{prefix.rstrip('/')}/" for prefix in settings.project(project_of(request.parent)).import_prefixes
    ]
    bucket, _, key = uri.removeprefix("s3://").partition("/")
    is_plain = uri.startswith("s3://") and "\\" not in key and not {"", ".", ".."} & set(key.split("/"))
    is_ours = uri.startswith(f"{settings.store.rstrip('/')}/projects/")
    if is_ours or not (is_plain and uri.startswith(tuple(allowed))):
        message = (
            f"This project may import only from the prefixes that the operator lists: {listing(allowed)}."
        )
        raise ServiceError(Code.PERMISSION_DENIED, "IMPORT_NOT_ALLOWED", message)

    from chronotalk_server.core.store.s3 import AccessDenied, S3Store

    try:
        source = S3Store(f"s3://{bucket}", settings).open(key)
    except FileNotFoundError:
        raise InputError("OBJECT_NOT_FOUND", f"There is no object {uri}.") from None
    except AccessDenied:  # which is also what S3 says of an absent object to one who may not list the bucket
        message = (
            f"The server may not read {uri}, or it is not there. Check its name and the bucket's policy."
        )
        raise InputError("OBJECT_NOT_FOUND", message) from None
    with source:
        size = source.seek(0, os.SEEK_END)
        source.seek(0)
        chunks = iter(lambda: source.read(8 * CHUNK_BYTES), b"")
        return receive(runtime, request.parent, key.rpartition("/")[2], chunks, request.sha256, size)


def link(runtime: Runtime, request: api.ImportFileRequest) -> api.File:
    """Note where the user's own file lies. Only the embedded backend may."""
    path = Path(os.fsdecode(unquote_to_bytes(request.uri.removeprefix("file://"))))
    status = path.stat()
    file = api.File(filename=path.name, sha256=request.sha256, size_bytes=status.st_size)
    return _register(runtime, request.parent, file, local_path=str(path), modified_ns=status.st_mtime_ns)


def _register(runtime: Runtime, dataset: str, file: api.File, **place: object) -> api.File:
    identity = {"dataset": dataset, "sha256": file.sha256, "filename": file.filename}
    with runtime.database.transaction() as transaction:
        use_dataset(transaction, dataset)
        transaction.execute(files.delete().filter_by(**identity))
        transaction.execute(
            files.insert().values(**identity, size_bytes=file.size_bytes, added=time.time(), **place)
        )
    return file
