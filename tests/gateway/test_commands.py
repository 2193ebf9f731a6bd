"""The command line and the manual's examples, against a server."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import anndata
import pandas as pd
import pytest

import chronotalk
from tests.serving import COMMAND
from tests.studies import FLAGS

MANUAL = (Path(__file__).parents[2] / "docs" / "integration.md").read_text()


@pytest.fixture
def env(server, new_key, request):
    project = f"p{abs(hash(request.node.name))}"
    return {
        "CHRONOTALK_SERVER": server.grpc,
        "CHRONOTALK_PROJECT": project,
        "CHRONOTALK_TOKEN": new_key(project),
    }


@pytest.fixture
def endless(study):
    return ["run", study[0], "--resource", study[1], *FLAGS, "--n-perms", "10000000"]


def test_a_detached_job_is_listed_cancelled_and_deleted_with_its_dataset(cli, env, endless):
    assert "Expect roughly" in cli(*endless, "--validate-only", env=env).stdout
    assert "jobs fetch" in cli(*endless, "--detach", "--out", "out", env=env, status=2).stderr
    name = cli(*endless, "--detach", "--label", "run=42", env=env).stdout.strip()

    assert "Cancel it first" in cli("jobs", "delete", name, env=env, status=2).stderr
    assert cli("jobs", "cancel", name, env=env).stdout == "cancelled\n"
    assert "CANCELLED" in cli("jobs", "watch", name, env=env, status=1).stderr
    (listed,) = cli("jobs", "list", "--filter", 'labels.run = "42"', env=env).stdout.splitlines()
    assert listed.startswith(name) and listed.endswith("\tcancelled\trun=42")

    dataset, _, filename = cli("datasets", "list", env=env).stdout.strip().split("\t")
    assert filename == "study.h5ad"
    cli("datasets", "delete", dataset, env=env)
    assert "NOT_FOUND" in cli("jobs", "fetch", name, "--out", "out", env=env, status=2).stderr


def test_too_few_permutations_are_told_while_they_run_and_sigterm_cancels_them(
    server, env, endless, tmp_path
):
    command = [*COMMAND, *endless, "--fdr", "1e-9", "--out", tmp_path / "out"]
    with subprocess.Popen(command, env=os.environ | env, stderr=subprocess.PIPE, text=True) as run:
        first_line = run.stderr.readline()
        run.send_signal(signal.SIGTERM)
        assert run.wait(30) == 1

    assert first_line.startswith("Warning: ") and "--n-perms" in first_line
    assert not (tmp_path / "out").exists()
    token, project = env["CHRONOTALK_TOKEN"], env["CHRONOTALK_PROJECT"]
    with chronotalk.connect(server.grpc, token=token, project=project) as client:
        assert [job.state for job in client.jobs()] == ["cancelled"]


def test_a_token_may_list_hundreds_of_groups(cli, env, issuer):
    groups = [f"department-of-something-{number}" for number in range(600)]
    token = issuer.token([*groups, f"chronotalk:{env['CHRONOTALK_PROJECT']}:read"])

    assert len(token) > 2**14
    assert cli("jobs", "list", env=env | {"CHRONOTALK_TOKEN": token}).stdout == ""


def test_an_argument_that_is_not_text_is_refused_in_one_line(cli, env, endless):
    done = cli(*endless, "--detach", "--label", os.fsdecode(b"who=Jos\xe9"), env=env, status=2)

    assert len(done.stderr.splitlines()) == 1 and "Jos" in done.stderr


@pytest.mark.parametrize(
    ("heading", "language", "table"),
    [
        ("From the CLI or Python", "sh", "results/S-17/interactions.csv"),
        ("From the CLI or Python", "python", "results/S-17/interactions.csv"),
        ("Over REST", "sh", "interactions.csv"),
    ],
)
def test_the_manuals_example_finds_the_planted_pair(server, env, study, tmp_path, heading, language, table):
    if heading == "Over REST" and not shutil.which("jq"):
        pytest.skip("the example needs jq")
    data = anndata.read_h5ad(study[0])[:, ["L0", "R0", "L1", "R1"]].copy()
    data.var_names = ["DLL1", "NOTCH1", "PDGFB", "PDGFRA"]
    data.obs = data.obs.rename(columns={"edge": "cluster", "position": "dpt"})
    data.write_h5ad(tmp_path / "study.h5ad")
    example = re.search(rf"## {heading}\n.*?```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]
    for theirs, ours in {
        "https://chronotalk.example.org": server.grpc,
        "http://127.0.0.1:8080": server.rest,
        "ctk_...": env["CHRONOTALK_TOKEN"],
        "PROJECT=lab": f"PROJECT={env['CHRONOTALK_PROJECT']}",
        '"lab"': repr(env["CHRONOTALK_PROJECT"]),
        "projects/default": f"projects/{env['CHRONOTALK_PROJECT']}",
    }.items():
        example = example.replace(theirs, ours)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    subprocess.run(
        ["bash", "-euo", "pipefail", "-c", example] if language == "sh" else [sys.executable, "-c", example],
        env=os.environ | env | {"PATH": path, "no_proxy": "127.0.0.1"},
        cwd=tmp_path,
        check=True,
    )

    top = pd.read_csv(tmp_path / table).iloc[0]
    assert list(top.iloc[:4]) == ["a", "b", "DLL1", "NOTCH1"]
