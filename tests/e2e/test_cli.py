import os
import pty
import select
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import psutil
import pytest

from tests.shared import shared_file
from tests.studies import FLAGS, planted_study, write_planted_study

QUICK = ["--n-perms", 999, "--no-report"]
FIRST_COLUMNS = (
    "source,target,ligand_complex,receptor_complex,score,pvalue,padj,significant,status,z,pvalue_timing"
)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    study, pairs = write_planted_study(tmp_path_factory.mktemp("a folder with spaces"))
    return [study, "--resource", pairs, *FLAGS]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def is_called(table, source, target, ligand, receptor):
    return table.set_index(list(table.columns[:4])).significant[source, target, ligand, receptor]


def test_the_demo_finds_what_is_known_of_myoblasts(cli, tmp_path):
    done = cli("demo", "--adaptive", "--no-report", cwd=tmp_path)

    out = tmp_path / "chronotalk-demo"
    table = pd.read_csv(out / "interactions.csv")
    assert is_called(table, 2, 3, "PDGFB", "PDGFRA")
    assert is_called(table, 2, 2, "DLL1", "NOTCH1")
    assert "Findings" in done.stdout
    for name, header in {
        "interactions": f"{FIRST_COLUMNS},padj_timing",
        "edge_pairs": "source,target,n_tested,n_significant",
        "edges": "edge,parent,time,n_cells",
        "cells": "cell,edge,position",
    }.items():
        assert (out / f"{name}.csv").read_text().replace('"', "").startswith(header)


def test_the_pancreas_summary_names_somatostatin_and_notch(client):
    import anndata

    data = anndata.read_h5ad(shared_file("data/sets/pancreas_bastidas2019.h5ad"))
    data.obs["pseudotime"] = data.obs.filter(like="pseudotime_lineage").mean(axis=1)

    result = client.analyze(
        data, edge_key="cell_type", pseudotime_key="pseudotime", adaptive=True, report=False
    )

    findings = [finding["message"] for finding in result.provenance["findings"]]
    for words in ("Sst", "Sstr2", "Delta", "Alpha"), ("Dll1", "Notch2", "Ngn3 high EP", "Ductal"):
        assert any(all(word in finding for word in words) for finding in findings), findings


def test_bad_input_ends_with_status_2_and_one_line_and_spares_the_earlier_result(cli, inputs, tmp_path):
    out = tmp_path / "out"
    cli("run", *inputs, *QUICK, "--out", out)
    before = snapshot(out)
    scaled, _ = planted_study()
    scaled.X -= 1
    scaled.write_h5ad(tmp_path / "scaled.h5ad")

    for arguments, cause in [
        (["missing.h5ad", *inputs[1:]], "missing.h5ad"),
        ([*inputs, "--time-key", "dya"], "'dya'"),
        ([tmp_path / "scaled.h5ad", *inputs[1:]], "negative"),
        ([inputs[0], *FLAGS], "L0"),
        ([*inputs, "--metric", "cosine"], "cosine"),
        ([*inputs, "--window", 0], "--window"),
        ([*inputs, "--threads", 1, "--server", "localhost:1"], "--threads"),
    ]:
        done = cli("run", *arguments, "--out", out, status=2)
        assert cause in done.stderr
        assert len(done.stderr.splitlines()) == 1
    assert snapshot(out) == before


def test_an_input_in_the_output_folder_is_not_overwritten(cli, inputs, tmp_path):
    planted_study()[0].obs.to_csv(tmp_path / "cells.csv")
    before = snapshot(tmp_path)

    done = cli("run", *inputs, "--cells", "cells.csv", "--out", ".", cwd=tmp_path, status=2)

    assert "would be overwritten" in done.stderr
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("placement", [[], ["--ray", "local"]], ids=["threads", "ray"])
def test_ctrl_c_leaves_no_process_and_no_table(inputs, tmp_path, placement):
    terminal, its_end = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "chronotalk",
        "run",
        *inputs,
        "--n-perms",
        "10000000",
        "--out",
        tmp_path,
        *placement,
    ]
    # A test run that was started in the background would pass on its deafness to Ctrl-C.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    run = psutil.Popen(command, stderr=its_end, stdin=subprocess.DEVNULL, env={**os.environ, "TERM": "xterm"})
    signal.signal(signal.SIGINT, before)
    shown = b""
    while b"%" not in shown.partition(b"Permuting")[2].replace(b"  0%", b""):
        assert run.poll() is None, shown
        shown += os.read(terminal, 2**16) if select.select([terminal], [], [], 1)[0] else b""
    family = run.children(recursive=True)

    run.send_signal(signal.SIGINT)

    assert run.wait(30) == 1
    deadline = time.monotonic() + 30
    while alive := [process for process in family if is_alive(process)]:
        assert time.monotonic() < deadline, alive
        time.sleep(0.1)
    assert bool(family) == bool(placement)
    assert not list(tmp_path.iterdir())


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_two_runs_share_one_home_with_no_home_folder_and_the_cache_can_be_cleared(cli, inputs, tmp_path):
    env = {"CHRONOTALK_HOME": str(tmp_path / "state here"), "HOME": str(tmp_path / "absent")}

    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: cli("run", *inputs, *QUICK, "--out", tmp_path / name, env=env), "ab"))

    assert (tmp_path / "a/interactions.csv").read_bytes() == (tmp_path / "b/interactions.csv").read_bytes()
    assert not (tmp_path / "absent").exists()
    assert "last used" in cli("cache", env=env).stdout
    assert "last used" not in cli("cache", "--clear", env=env).stdout
