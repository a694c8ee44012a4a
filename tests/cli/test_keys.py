"""Key columns: every row of a run has its own key, and files from before a column still open."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from cpu_runs import ONE_ROW, column, read_csv
from nodes import jobs
from saved_files import as_csv, with_rate
from simulated import LARGE, machine

ROOT = Path(__file__).parents[2]
SCHEMA = ROOT / "scripts/polystream_report/schema.json"
KEYS = [entry["name"] for entry in json.loads(SCHEMA.read_text())["columns"] if entry["key"]]
# Written by release 0.1.0 on two simulated GPUs, with JOIN's options. Never regenerate it.
OLDER = Path(__file__).with_name("fixtures") / "version-1-simulated.csv"
JOIN = ("--on", "gpu0,gpu0+gpu1", "--kernel", "read,memcpy", "--size", LARGE, "--samples", 3)
SMALL = ("--kernel", "copy", "--size", "32K", "--samples", 1)
VARIANTS = ["portable-normal-s1-p0", "scalar"]


def test_the_reports_schema_is_that_of_the_c_tables(program):
    written = subprocess.check_output([program("write_schema").path], text=True)
    assert SCHEMA.read_text() == written, "run make schema"


@pytest.mark.parametrize(
    "lists",
    [
        "--on cpu+gpu0 --blocks 1,4,auto",
        "--on cpu+gpu0 --threads 1,2 --stores normal,auto",
        "--on cpu+gpu0 --variant scalar,tile-256,wide-128",
        "--on cpu+gpu0 --memory local,cpu",
        "--on gpu0+gpu1 --from own,gpu0,gpu1,all-peers --to own,cpu",
        "--on cpu+gpu0 --backend managed --advise none,preferred --bind close,spread",
    ],
)
def test_no_two_rows_of_a_run_share_a_key(sim, lists, tmp_path):
    program = machine(sim, GPUS=2)
    rows = program.rows(*SMALL, *lists.split())
    assert len(set(column(rows, *KEYS))) == len(rows) > 3
    metrics = program(*SMALL, *lists.split(), "--format", "prometheus").stdout
    assert metrics.count("\npolystream_gbps{") == len(rows)


def test_beside_names_the_other_jobs_options(sim):
    rows = machine(sim).rows(*SMALL, "--on", "cpu+gpu0", "--blocks", 4, "--threads", 1)
    assert column(rows, "beside") == ["blocks=4", "threads=1", "threads=1 blocks=4"]
    assert column(machine(sim).rows(*SMALL, "--on", "cpu+gpu0"), "beside") == [""] * 3


def test_each_variant_has_a_floor_of_its_own(polystream, tmp_path):
    run = (*ONE_ROW, "--variant", ",".join(VARIANTS))
    rows = [with_rate(row, rate) for row, rate in zip(polystream.rows(*run), (1e-3, 1e-5))]
    assert column(rows, "asked_variant") == VARIANTS
    older = [dict(list(row.items())[:64]) for row in rows]
    for saved in rows, older:
        (tmp_path / "good.csv").write_text(as_csv(saved))
        judged = jobs(polystream.rows(*run, "--expect", tmp_path / "good.csv"))
        assert column(judged, "floor_gbps") == ["0.0009", "9e-06"]


def test_an_older_file_is_a_whole_reference(sim):
    rows = jobs(machine(sim, GPUS=2).rows(*JOIN, "--expect", OLDER))
    assert len(rows) == len(read_csv(OLDER)) == 8
    assert all(row["floor_gbps"] and not row["findings"] for row in rows)
    ran = read_csv(OLDER)[0]["variant"]
    replayed, *_ = machine(sim, GPUS=2).rows(
        "--on", "gpu0", *JOIN[2:], "--variant", ran, "--expect", OLDER, status=3
    )
    assert replayed["floor_gbps"] == rows[0]["floor_gbps"]


def test_an_older_file_is_continued_in_its_own_columns(polystream, tmp_path):
    path = Path(shutil.copy(OLDER, tmp_path))
    assert polystream(*ONE_ROW, "--variant", "scalar", "--output", path, "--append").status == 0
    assert path.read_text().startswith(OLDER.read_text())
    assert column(read_csv(path)[8:], "kernel", "variant") == [("triad", "scalar")]


def test_rows_name_their_preset_and_findings(polystream):
    (row,) = jobs(polystream("--preset", "quick", *ONE_ROW, "--min-gbps", "1e8", "--csv").rows)
    assert row["preset"] == "quick"
    assert {"in-cache", "under-floor"} <= set(row["findings"].split())
