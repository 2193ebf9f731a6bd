"""A submitted analysis: watch it, cancel it, query it, fetch it."""

import hashlib
import itertools
import shutil
import tempfile
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

import grpc
from google.protobuf.json_format import MessageToDict

from chronotalk.connection import Connection
from chronotalk.errors import ChronotalkError
from chronotalk.folder import replace_result
from chronotalk.result import Result
from chronotalk.v1 import analyses_pb2 as api
from chronotalk.v1 import results_pb2
from chronotalk.v1.stage_pb2 import ArtifactFile

if TYPE_CHECKING:
    import pandas as pd

QUERY_PAGE_SIZE = 1000
REWATCH_SECONDS = 0.5


class Job:
    """`analysis` is the server's record, as last seen."""

    def __init__(self, connection: Connection, analysis: api.Analysis) -> None:
        self.analysis = analysis
        self._connection = connection

    def __repr__(self) -> str:
        return f"<Job {self.name} {self.state}>"

    @property
    def name(self) -> str:
        return self.analysis.name

    @property
    def state(self) -> str:
        """``queued``, ``running``, ``succeeded``, ``failed`` or ``cancelled``, as last seen."""
        return api.Analysis.State.Name(self.analysis.state).removeprefix("STATE_").lower()

    def refresh(self) -> Self:
        self.analysis = self._connection.call(
            self._connection.analyses.GetAnalysis, api.GetAnalysisRequest(name=self.name)
        )
        return self

    def wait(self, on_change: Callable[[api.Analysis], object] | None = None) -> Self:
        """Return once the analysis has succeeded; raise if it fails or is cancelled."""
        connection = self._connection

        def watch() -> None:
            changes = connection.analyses.WatchAnalysis(
                api.WatchAnalysisRequest(name=self.name), metadata=connection.metadata
            )
            for self.analysis in changes:
                connection.heard()
                if on_change:
                    on_change(self.analysis)

        connection.retrying(watch)
        while not self.analysis.HasField("end_time"):  # a proxy may end an idle stream politely
            time.sleep(REWATCH_SECONDS)
            connection.retrying(watch)
        if self.analysis.state == api.Analysis.STATE_CANCELLED:
            raise ChronotalkError("CANCELLED", "The analysis was cancelled.")
        if self.analysis.state == api.Analysis.STATE_FAILED:
            raise ChronotalkError.from_problems(self.analysis.problems)
        return self

    def cancel(self) -> None:
        self.analysis = self._connection.call(
            self._connection.analyses.CancelAnalysis, api.CancelAnalysisRequest(name=self.name)
        )

    @contextmanager
    def cancelled_on_interrupt(self) -> Iterator[None]:
        """Cancel the analysis if the user interrupts, without keeping them waiting."""
        try:
            yield
        except KeyboardInterrupt:
            with suppress(grpc.RpcError):
                request = api.CancelAnalysisRequest(name=self.name)
                self._connection.analyses.CancelAnalysis(
                    request, metadata=self._connection.metadata, timeout=0.7
                )
            raise

    def delete(self) -> None:
        """Delete an analysis that has ended, and its result."""
        self._connection.call(
            self._connection.analyses.DeleteAnalysis, api.DeleteAnalysisRequest(name=self.name)
        )

    def query(
        self, table: str = "interactions", *, filter: str = "", order_by: str = "", limit: int | None = None
    ) -> "pd.DataFrame":
        """Some rows of a result table, without fetching the rest: ``filter='padj < 0.05', order_by='z desc'``."""
        import pandas as pd

        page_size = min(limit or QUERY_PAGE_SIZE, QUERY_PAGE_SIZE)
        request = results_pb2.QueryTableRequest(
            name=self.name, table=table, filter=filter, order_by=order_by, page_size=page_size
        )
        pages = self._connection.pages(self._connection.results.QueryTable, request)
        first = next(pages)
        rows = (MessageToDict(row) for page in itertools.chain([first], pages) for row in page.rows)
        return pd.DataFrame(itertools.islice(rows, limit), columns=list(first.columns))

    def save(self, folder: str | Path) -> Result:
        """Wait for the result, and put it in `folder` in place of any earlier one."""
        files = {file.path: file for file in self.wait().analysis.result.files}
        checksums = {path: file.sha256 for path, file in files.items()}
        replace_result(Path(folder), checksums, lambda path, target: self._download(files[path], target))
        return Result(Path(folder).expanduser())

    def result(self) -> Result:
        """Wait for the result, and fetch it. It stays usable after the client is closed."""
        self.wait()
        folder = tempfile.mkdtemp(prefix="chronotalk-result-")
        try:
            result = self.save(folder)
        except BaseException:
            shutil.rmtree(folder)
            raise
        weakref.finalize(result, shutil.rmtree, folder, ignore_errors=True)
        return result

    def _download(self, file: ArtifactFile, target: Path) -> None:
        connection, digest = self._connection, hashlib.sha256()

        def resume() -> None:
            request = results_pb2.DownloadFileRequest(name=self.name, path=file.path, offset=output.tell())
            for chunk in connection.results.DownloadFile(request, metadata=connection.metadata):
                connection.heard()
                data = chunk.data
                digest.update(data)
                output.write(data)

        with target.open("wb") as output:
            connection.retrying(resume)
        if digest.hexdigest() != file.sha256:
            raise ChronotalkError(
                "CHECKSUM_MISMATCH", f"{file.path} arrived damaged. Fetch it again.", retryable=True
            )
