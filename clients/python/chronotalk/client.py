"""The client: takes an AnnData or paths, and gives DataFrames."""

import difflib
import numbers
import os
import tempfile
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Self

from chronotalk.connection import Connection, open_channel
from chronotalk.errors import InputError
from chronotalk.job import Job
from chronotalk.options import GOALS, OPTIONS, Option
from chronotalk.result import Result
from chronotalk.uploads import Uploader
from chronotalk.v1 import analyses_pb2, datasets_pb2
from chronotalk.v1.analyses_pb2 import Analysis

PAGE_SIZE = 200


def connect(
    url: str | None = None,
    *,
    token: str | None = None,
    project: str | None = None,
    ca: str | Path | None = None,
    patience: float = 300,
    threads: int | None = None,
    ray: str | None = None,
) -> "Client":
    """Start the services in this process, or connect to a server.

    Parameters
    ----------
    url
        A server's gRPC address, such as ``https://host``. Left out, nothing leaves this machine.
    token, project, ca
        An API key or OIDC token, the project to work in, and a PEM file of the authorities to trust. By default
        ``CHRONOTALK_TOKEN``, ``CHRONOTALK_PROJECT`` (else ``default``) and ``CHRONOTALK_CA``.
    patience
        For how many seconds a call keeps trying while the server is away.
    threads, ray
        Without a server: how many threads to use, and ``"local"`` or a Ray cluster's address for the permutations.
    """
    settings = {name: value for name, value in {"threads": threads, "ray": ray}.items() if value is not None}
    with ExitStack() as resources:
        scratch = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="chronotalk-")))
        if url is None:
            channel = open_channel(resources.enter_context(_embedded_backend()(**settings)), None)
            connection, project = Connection(resources.enter_context(channel), None, patience=0), "local"
        elif settings:
            raise InputError(
                "INVALID_OPTION",
                "--threads and --ray are the server's own to set; leave them out with --server.",
            )
        else:
            ca = ca or os.environ.get("CHRONOTALK_CA")
            channel = resources.enter_context(open_channel(url, Path(ca) if ca else None))
            connection = Connection(
                channel, (token or os.environ.get("CHRONOTALK_TOKEN", "")).strip(), patience
            )
            project = project or os.environ.get("CHRONOTALK_PROJECT") or "default"
        parent = f"projects/{project}"
        return Client(
            connection,
            parent,
            Uploader(connection, parent, scratch, in_place=url is None),
            resources.pop_all(),
        )


def _embedded_backend() -> Callable[..., Any]:
    for entry in entry_points(group="chronotalk.backend", name="embedded"):
        return entry.load()
    message = "Only the client is installed. Name a server (--server URL), or install all of Chronotalk."
    raise InputError("NO_BACKEND", message)


class Client:
    """Made by `connect`. Keywords are the command line's options, with underscores: ``edge_key="cluster"``.

    `data` is an AnnData, a path, an ``s3://`` object, or the name of a dataset. An option that takes a file also
    takes a DataFrame.
    """

    def __init__(self, connection: Connection, parent: str, uploader: Uploader, resources: ExitStack) -> None:
        self._connection = connection
        self._parent = parent
        self._uploader = uploader
        self._resources = resources

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Disconnect. Jobs on a server go on; those in this process end."""
        self._resources.close()

    def analyze(self, data: Any, **options: Any) -> Result:
        """Find the ligand-receptor pairs that are significant between the edges of a trajectory."""
        return self._run(data, "run", options)

    def trajectory(self, data: Any, **options: Any) -> Result:
        """Learn or import a trajectory."""
        return self._run(data, "trajectory", options)

    def signal(self, data: Any, **options: Any) -> Result:
        """Score signalling between groups of cells, and rank them as senders, receivers and hubs."""
        return self._run(data, "signal", options)

    def grn(self, data: Any, **options: Any) -> Result:
        """Infer a gene network with PIDC."""
        return self._run(data, "grn", options)

    def submit(self, data: Any, goal: str = "run", *, request_id: str | None = None, **options: Any) -> Job:
        """Queue an analysis and return at once. The same `request_id` gives the same job, run once.

        Beside the options it takes `labels`, `webhook_uri`, `stop_after` and `base_analysis`.
        """
        request = self._request(data, goal, **options)
        request.request_id = request_id or uuid.uuid4().hex
        return Job(self._connection, self._connection.call(self._connection.analyses.CreateAnalysis, request))

    def validate(self, data: Any, goal: str = "run", **options: Any) -> Analysis:
        """Check an analysis without running it. The answer has `problems`, an `estimate` and the resolved `options`."""
        request = self._request(data, goal, **options)
        request.validate_only = True
        return self._connection.call(self._connection.analyses.CreateAnalysis, request, timeout=None)

    def job(self, name: str) -> Job:
        """An analysis, by its name or its bare id."""
        request = analyses_pb2.GetAnalysisRequest(name=self._full_name("analyses", name))
        return Job(self._connection, self._connection.call(self._connection.analyses.GetAnalysis, request))

    def jobs(self, filter: str = "") -> Iterator[Job]:
        """The project's analyses, newest first. A filter is such as ``state = FAILED AND labels.run = "42"``."""
        request = analyses_pb2.ListAnalysesRequest(parent=self._parent, filter=filter, page_size=PAGE_SIZE)
        for page in self._connection.pages(self._connection.analyses.ListAnalyses, request):
            yield from (Job(self._connection, analysis) for analysis in page.analyses)

    def datasets(self, filter: str = "") -> Iterator[datasets_pb2.Dataset]:
        """The project's datasets, newest first."""
        request = datasets_pb2.ListDatasetsRequest(parent=self._parent, filter=filter, page_size=PAGE_SIZE)
        for page in self._connection.pages(self._connection.datasets.ListDatasets, request):
            yield from page.datasets

    def delete_dataset(self, name: str) -> None:
        """Delete a dataset with its analyses and all that they made."""
        request = datasets_pb2.DeleteDatasetRequest(name=self._full_name("datasets", name))
        self._connection.call(self._connection.datasets.DeleteDataset, request, timeout=None)

    def _run(self, data: Any, goal: str, options: dict[str, Any]) -> Result:
        job = self.submit(data, goal, **options)
        with job.cancelled_on_interrupt():
            return job.result()

    def _full_name(self, collection: str, name: str) -> str:
        return name if "/" in name else f"{self._parent}/{collection}/{name}"

    def _request(
        self,
        data: Any,
        goal: str,
        *,
        labels: Mapping[str, str] | None = None,
        webhook_uri: str | None = None,
        stop_after: str | None = None,
        base_analysis: str | None = None,
        **options: Any,
    ) -> analyses_pb2.CreateAnalysisRequest:
        if goal not in GOALS:
            raise InputError("INVALID_OPTION", f"There is no goal {goal!r}; there are {', '.join(GOALS)}.")
        analysis = Analysis(
            goal=f"GOAL_{goal.upper()}",
            labels={key: str(value) for key, value in (labels or {}).items()},
            webhook_uri=webhook_uri,
            stop_after=stop_after,
            base_analysis=base_analysis and self._full_name("analyses", base_analysis),
        )
        is_dataset = isinstance(data, str) and data.startswith(f"{self._parent}/datasets/")
        sources = {} if is_dataset else {"expression": data}
        for name, value in options.items():
            option = _option_named(name)
            if value is None:
                continue
            if option.traits.file and not (isinstance(value, str) and value in option.traits.bundled):
                sources[name] = value
            else:
                _set(option, analysis, value)
        analysis.dataset, names = self._uploader.send(sources, data if is_dataset else "")
        for name, value in names.items():
            OPTIONS[name].set(analysis.options, value)
        return analyses_pb2.CreateAnalysisRequest(parent=self._parent, analysis=analysis)


def _option_named(name: str) -> Option:
    if name not in OPTIONS:
        hint = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(name, OPTIONS, n=1))
        raise InputError("INVALID_OPTION", f"There is no option {name!r}.{hint}")
    return OPTIONS[name]


def _set(option: Option, analysis: Analysis, value: Any) -> None:
    try:
        if option.field.is_repeated:
            if isinstance(value, str):
                value = [value] if option.traits.repeatable else value.split(",")
            value = [option.value_type(item) for item in value]
        elif option.value_type is str and isinstance(value, numbers.Real):
            value = str(value)  # labels that look like numbers are text
        option.set(analysis.options, value)
    except (TypeError, ValueError):
        raise InputError("INVALID_OPTION", f"{option.flag} cannot be {value!r:.60}.") from None
