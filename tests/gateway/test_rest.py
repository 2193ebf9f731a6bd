import hashlib
import io
import json
import re
import subprocess
import sys

import httpx
import pandas as pd
import pytest

from chronotalk.options import OPTIONS
from chronotalk_server.gateway import audit
from tests.gateway.calls import PUBLIC, bearer, reason_of, upload
from tests.servers import wait_until


@pytest.fixture
def dataset(http):
    return http.post("/v1/projects/lab/datasets").json()["name"]


def test_an_error_has_the_body_of_aip_193(http):
    name = f"projects/lab/analyses/{'0' * 32}"
    response = http.get(f"/v1/{name}")

    assert response.status_code == 404
    assert response.json() == {
        "error": {
            "code": 404,
            "status": "NOT_FOUND",
            "message": f"{name} does not exist.",
            "details": [
                {
                    "@type": "type.googleapis.com/google.rpc.ErrorInfo",
                    "reason": "NOT_FOUND",
                    "domain": "chronotalk",
                    "metadata": {"retryable": "false"},
                }
            ],
        }
    }


def test_an_unknown_path_or_method_is_an_error_of_the_same_kind(http):
    answers = http.get("/v1/nothing"), http.put("/v1/projects/lab/datasets")
    assert [(answer.status_code, reason_of(answer)) for answer in answers] == [
        (404, "NO_SUCH_ROUTE"),
        (405, "NO_SUCH_ROUTE"),
    ]


@pytest.mark.parametrize(
    "query",
    ["validateonly=true", "validate_only=yes", "validate_only=", "validate_only=true&validateOnly=false"],
)
def test_a_dry_run_that_is_misspelt_starts_nothing(http, lab, query):
    before = http.get("/v1/projects/lab/analyses").json()
    response = http.post(
        f"/v1/projects/lab/analyses?{query}", json={"dataset": lab.dataset, "baseAnalysis": lab.analysis}
    )
    assert reason_of(response) == "INVALID_REQUEST"
    assert http.get("/v1/projects/lab/analyses").json() == before


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"[]",
        b"null",
        b'{"labels": 1}',
        b'{"nope": 1}',
        b'{"displayName": "\xff"}',
        b'{"labels": {"\\ud800": ""}}',
    ],
)
def test_a_body_that_is_not_the_message_is_refused(http, body):
    response = http.post("/v1/projects/lab/datasets", content=body)
    assert (response.status_code, reason_of(response)) == (400, "INVALID_REQUEST")


def test_json_is_limited_in_size_and_in_depth(http):
    long = http.post("/v1/projects/lab/datasets", json={"displayName": "x" * 2**20})
    deep = http.post("/v1/projects/lab/datasets", content='{"labels":' + "[" * 100_000 + "]" * 100_000 + "}")
    assert (reason_of(long), reason_of(deep)) == ("LIMIT_EXCEEDED", "INVALID_REQUEST")
    assert "262,144 bytes" in long.text


@pytest.mark.parametrize("size", [0, 1, 2**20, 5 * 2**20 + 1])
def test_an_upload_arrives_whole(http, dataset, size):
    content = (bytes(range(251)) * (size // 251 + 1))[:size]
    assert upload(http, dataset, content, "día 1 & 2.csv").json() == {
        "filename": "día 1 & 2.csv",
        "sha256": hashlib.sha256(content).hexdigest(),
        "sizeBytes": str(size),
    }


def test_an_upload_that_is_refused_midway_always_hears_why(http, dataset):
    route = f"/v1/{dataset}/files:upload?filename=a&sha256="
    assert reason_of(http.post(route + "0" * 64, content=b"other bytes")) == "CHECKSUM_MISMATCH"
    assert {reason_of(http.post(route + "bad", content=bytes(3 * 2**20))) for _ in range(50)} == {
        "INVALID_REQUEST"
    }
    assert http.get(f"/v1/{dataset}").json()["files"] == []


def test_an_abandoned_upload_is_ended_and_leaves_no_file(http, dataset, database):
    def outcomes():
        return [row.outcome for row in audit.read(database, "lab", 0) if row.resource == f"{dataset} part"]

    def content():
        yield b"part"
        wait_until(outcomes)
        raise InterruptedError

    with pytest.raises(InterruptedError):
        sha256 = hashlib.sha256(b"part").hexdigest()
        http.post(f"/v1/{dataset}/files:upload?filename=part&sha256={sha256}", content=content())

    wait_until(lambda: outcomes() == ["CANCELLED"])
    assert http.get(f"/v1/{dataset}").json()["files"] == []


def test_a_watch_is_one_analysis_a_line_until_the_end(http, lab):
    body = {"dataset": lab.dataset, "base_analysis": lab.analysis, "options": {"study": {"seed": 7}}}
    name = http.post("/v1/projects/lab/analyses", json=body).json()["name"]

    response = http.get(f"/v1/{name}:watch")

    assert response.headers["content-type"] == "application/x-ndjson"
    *earlier, last = map(json.loads, response.text.splitlines())
    assert not any("endTime" in analysis for analysis in earlier)
    assert last["state"] == "STATE_SUCCEEDED" and last == http.get(f"/v1/{name}").json()


def test_every_file_downloads_with_its_checksum_and_cannot_run_in_a_browser(http, lab):
    assert any("/" in file.path for file in lab.result.files)
    for file in lab.result.files:
        response = http.get(f"/v1/{lab.analysis}/files/{file.path}")
        assert hashlib.sha256(response.content).hexdigest() == file.sha256
        assert response.headers["content-security-policy"] == "sandbox; default-src 'none'"
        assert response.headers["x-content-type-options"] == "nosniff"
        assert response.headers["content-disposition"] == "attachment"


def test_a_download_resumes_from_an_offset(http, lab):
    route = f"/v1/{lab.analysis}/files/interactions.csv"
    whole, rest = http.get(route), http.get(route, params={"offset": 100})
    assert rest.content == whole.content[100:]
    assert [part.headers["content-type"] for part in (whole, rest)] == [
        "text/csv",
        "application/octet-stream",
    ]


def test_pages_of_a_query_add_up_to_the_filtered_and_sorted_table(http, lab):
    table = pd.read_csv(io.BytesIO(http.get(f"/v1/{lab.analysis}/files/interactions.csv").content))
    query, rows = {"filter": 'source = "a" AND score > 0', "orderBy": "score desc", "page_size": 7}, []
    while query.get("page_token") != "":
        page = http.get(f"/v1/{lab.analysis}/tables/interactions", params=query).json()
        rows += page["rows"]
        query["page_token"] = page["nextPageToken"]

    expected = table.query("source == 'a' and score > 0").score.sort_values(ascending=False)
    assert len(rows) > 7 and [row["score"] for row in rows] == pytest.approx(list(expected), rel=1e-5)


def test_one_request_id_is_in_the_answer_and_in_each_services_json_log(server, http, lab):
    request_id = http.get(f"/v1/{lab.analysis}/tables/edges").headers["x-request-id"]
    entries = [json.loads(line) for line in server.log.read_text().splitlines() if request_id in line]
    assert {entry["method"] for entry in entries} == {
        "gateway/QueryTable",
        "/chronotalk.v1.ResultsService/QueryTable",
        "/chronotalk.v1.AnalysesService/GetAnalysis",
    }
    assert 'code="OK",method="gateway/QueryTable"' in httpx.get(server.metrics, trust_env=False).text


def test_the_description_has_every_method_and_each_options_rules_and_default(http):
    document = http.get("/openapi.json", headers={"authorization": ""}).json()
    operations = [
        operation["operationId"] for verbs in document["paths"].values() for operation in verbs.values()
    ]
    assert sorted(operations) == sorted(PUBLIC)

    schemas = document["components"]["schemas"]
    for option in OPTIONS.values():
        described = schemas[option.field.containing_type.name]["properties"][option.field.json_name]
        assert described["description"] and described.get("default") == option.default
    fdr = schemas["ScoringOptions"]["properties"]["fdr"]
    assert (fdr["exclusiveMinimum"], fdr["exclusiveMaximum"], fdr["default"]) == (0, 1, 0.05)


def test_the_docs_page_has_every_method_and_loads_nothing(http):
    response = http.get("/docs", headers={"authorization": ""})
    anchors = set(re.findall(r'id="(\w+)"', response.text))
    assert set(PUBLIC) <= anchors
    assert set(re.findall(r'(?:href|src)="#?([^"]*)"', response.text)) - anchors == {"openapi.json"}
    assert response.headers["content-security-policy"].startswith("default-src 'none'")


@pytest.mark.parametrize(
    "effort",
    [
        "--phases fuzzing --max-examples 15",
        pytest.param("--phases coverage,fuzzing --max-examples 100", marks=pytest.mark.long),
    ],
)
def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_description(
    server, new_key, analyse, tmp_path, effort
):
    key = new_key("fuzzed")
    analysis = analyse("fuzzed", key)
    ids = {
        "project": "fuzzed",
        "dataset": analysis.dataset,
        "analysis": analysis.name,
        "table": "interactions",
    }
    settings = [f'"path.{name}" = "{value.rpartition("/")[2]}"' for name, value in ids.items()]
    settings += [f'"body.dataset" = "{analysis.dataset}"', f'"body.baseAnalysis" = "{analysis.name}"']
    (tmp_path / "schemathesis.toml").write_text("\n".join(["[parameters]", *settings]))
    options = f"{effort} --seed 0 --request-timeout 120"
    checks = "not_a_server_error,response_schema_conformance,content_type_conformance"
    command = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        "run",
        f"{server.rest}/openapi.json",
        *options.split(),
    ]
    command += ["--checks", checks, "--header", f"Authorization: {bearer(key)['authorization']}"]

    for selection in (
        "--exclude-method",
        "--include-method",
    ):  # deletions last, so the rest meet real resources
        done = subprocess.run([*command, selection, "DELETE"], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-6000:] + done.stderr
