"""Four ways to analyse the bundled real data set. Each gives the result's tables, as bytes by file name."""

import base64
import hashlib
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from google.protobuf.json_format import MessageToDict

import chronotalk
from chronotalk.options import OPTIONS
from chronotalk.v1.options_pb2 import Options
from tests.servers import program

PROJECT = "lab"
DEMO = Path(chronotalk.__file__).with_name("demo") / "myoblasts.h5ad"
DEMO_OPTIONS = {"edge_key": "monocle_state", "pseudotime_key": "monocle_pseudotime", "report": False}
CHUNK_BYTES = 2**20


@dataclass(frozen=True)
class Gateway:
    grpc: str
    rest: str
    key: str
    project: str = PROJECT
    ca: Path | None = None

    def connect(self):
        return chronotalk.connect(self.grpc, token=self.key, project=self.project, ca=self.ca)


def tables_of(job):
    result = job.result()
    return {path.name: path.read_bytes() for path in Path(result.folder).glob("*.csv")}


def on_laptop(**options):
    with chronotalk.connect() as client:
        return tables_of(client.submit(DEMO, **DEMO_OPTIONS, **options))


def by_client(gateway, **options):
    with gateway.connect() as client:
        return tables_of(client.submit(DEMO, **DEMO_OPTIONS, **options))


def by_curl(gateway, **options):
    def curl(path, *arguments):
        common = [
            "--silent",
            "--show-error",
            "--fail-with-body",
            "--noproxy",
            "*",
            "--oauth2-bearer",
            gateway.key,
        ]
        trust = ["--cacert", gateway.ca] if gateway.ca else []
        return _output("curl", *common, *trust, *arguments, f"{gateway.rest}/v1/{path}")

    def post(path, body):
        return json.loads(
            curl(path, "--header", "content-type: application/json", "--data", json.dumps(body))
        )

    dataset = post(f"projects/{gateway.project}/datasets", {})["name"]
    upload = f"{dataset}/files:upload?filename={DEMO.name}&sha256={_checksum()}"
    curl(upload, "--request", "POST", "--upload-file", DEMO)
    name = post(f"projects/{gateway.project}/analyses", _analysis(dataset, options))["name"]
    ended = json.loads(curl(f"{name}:watch").splitlines()[-1])
    return {path: curl(f"{name}/files/{path}") for path in _table_paths(ended)}


def by_grpcurl(gateway, **options):
    def call(method, *requests):
        trust = ["-cacert", gateway.ca] if gateway.ca else ["-plaintext"]
        common = [program("grpcurl"), *trust, "-H", f"authorization: Bearer {gateway.key}", "-d", "@"]
        sent = "\n".join(map(json.dumps, requests)).encode()
        printed = _output(*common, gateway.grpc, f"chronotalk.v1.{method}", input=sent)
        return json.loads(b"[" + printed.replace(b"}\n{", b"},{") + b"]")

    def download(path):
        chunks = call("ResultsService/DownloadFile", {"name": name, "path": path})
        return b"".join(base64.b64decode(chunk["data"]) for chunk in chunks)

    parent, content = f"projects/{gateway.project}", DEMO.read_bytes()
    dataset = call("DatasetsService/CreateDataset", {"parent": parent})[0]["name"]
    chunks = (content[start : start + CHUNK_BYTES] for start in range(0, len(content), CHUNK_BYTES))
    call(
        "DatasetsService/UploadFile",
        {"parent": dataset, "filename": DEMO.name, "sha256": _checksum()},
        *({"data": base64.b64encode(chunk).decode()} for chunk in chunks),
    )
    request = {"parent": parent, "analysis": _analysis(dataset, options)}
    name = call("AnalysesService/CreateAnalysis", request)[0]["name"]
    ended = call("AnalysesService/WatchAnalysis", {"name": name})[-1]
    return {path: download(path) for path in _table_paths(ended)}


def _output(*command, input=None):
    done = subprocess.run(command, input=input, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def _checksum():
    return hashlib.sha256(DEMO.read_bytes()).hexdigest()


def _analysis(dataset, options):
    message = Options()
    for name, value in (DEMO_OPTIONS | options).items():
        OPTIONS[name].set(message, value)
    return {"dataset": dataset, "options": MessageToDict(message)}


def _table_paths(analysis):
    assert analysis["state"] == "STATE_SUCCEEDED", analysis
    assert not any(stage.get("reused") for stage in analysis["stages"])
    return [file["path"] for file in analysis["result"]["files"] if file["path"].endswith(".csv")]
