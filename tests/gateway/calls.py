"""Makes any call in the descriptors, over gRPC or REST, without the gateway's own reading of them."""

import hashlib
import importlib
import json
import pkgutil
import re
from dataclasses import dataclass

import grpc
import httpx
from google.api.annotations_pb2 import http as http_rule
from google.protobuf import json_format
from google.protobuf.message_factory import GetMessageClass

import chronotalk.v1
from chronotalk.errors import problem_of
from chronotalk.v1.annotations_pb2 import role
from chronotalk_server.core.artifacts import file_key
from chronotalk_server.core.database import Database
from chronotalk_server.core.settings import Settings

RPCS = {
    method.name: method
    for module in pkgutil.iter_modules(chronotalk.v1.__path__)
    if module.name.endswith("_pb2")
    for service in importlib.import_module(
        f"chronotalk.v1.{module.name}"
    ).DESCRIPTOR.services_by_name.values()
    for method in service.methods
}
ROLE_OF = {name: method.GetOptions().Extensions[role] for name, method in RPCS.items()}
PUBLIC = [name for name in RPCS if ROLE_OF[name]]
INTERNAL = [name for name in RPCS if not ROLE_OF[name]]


@dataclass
class Answer:
    code: str
    reason: str
    text: str
    """All that the caller was told."""


def database_of(server):
    return Database(Settings(home=server.env["CHRONOTALK_HOME"]))


def stored_key(result, path):
    return next(file_key(result, file) for file in result.files if file.path == path)


def bearer(token):
    return {"authorization": f"Bearer {token}"} if token else {}


def rest_client(server, token=None, **options):
    return httpx.Client(base_url=server.rest, headers=bearer(token), timeout=120, trust_env=False, **options)


def reason_of(response):
    return response.json()["error"]["details"][0]["reason"]


def upload(http, dataset, content, filename="notes.txt"):
    described = {"filename": filename, "sha256": hashlib.sha256(content).hexdigest()}
    return http.post(f"/v1/{dataset}/files:upload", params=described, content=content)


def fields_for(name, dataset, analysis):
    """A request that would work for the owner of these two."""
    project = "/".join(dataset.split("/")[:2])
    content = {"filename": "notes.txt", "sha256": hashlib.sha256(b"").hexdigest()}
    return {
        "CreateDataset": {"parent": project, "dataset": {}},
        "GetDataset": {"name": dataset},
        "ListDatasets": {"parent": project},
        "DeleteDataset": {"name": dataset},
        "UploadFile": {"parent": dataset, **content},
        "ImportFile": {"parent": dataset, "uri": "s3://bucket/key"},
        "CreateAnalysis": {"parent": project, "analysis": {"dataset": dataset, "base_analysis": analysis}},
        "GetAnalysis": {"name": analysis},
        "ListAnalyses": {"parent": project},
        "WatchAnalysis": {"name": analysis},
        "CancelAnalysis": {"name": analysis},
        "DeleteAnalysis": {"name": analysis},
        "QueryTable": {"name": analysis, "table": "interactions"},
        "DownloadFile": {"name": analysis, "path": "interactions.csv"},
    }[name]


def over_grpc(channel, name, fields, headers):
    method = RPCS[name]
    request = json_format.ParseDict(fields, GetMessageClass(method.input_type)())
    rpc = channel.stream_stream(f"/{method.containing_service.full_name}/{name}")
    try:
        answers = list(rpc(iter([request.SerializeToString()]), metadata=list(headers.items()), timeout=120))
    except grpc.RpcError as error:
        return Answer(error.code().name, problem_of(error).reason, error.details())
    return Answer("OK", "", "".join(str(GetMessageClass(method.output_type).FromString(a)) for a in answers))


def over_rest(http, name, fields, headers):
    rule, fields = RPCS[name].GetOptions().Extensions[http_rule], dict(fields)
    verb = rule.WhichOneof("pattern")
    path = re.sub(r"\{(\w+)[^}]*\}", lambda found: fields.pop(found[1]), getattr(rule, verb))
    body, query = (fields, {}) if rule.body == "*" else (fields.pop(rule.body, None), fields)
    content = b"" if body is None else json.dumps(body)
    response = http.request(verb, path, params=query, content=content, headers=headers)
    if response.is_success:
        return Answer("OK", "", response.text)
    return Answer(response.json()["error"]["status"], reason_of(response), response.text)
