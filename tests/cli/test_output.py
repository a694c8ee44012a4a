"""CSV, JSON and Prometheus, and the files that they go to."""

import fcntl
import json
import os
import re
import resource
import shutil
import statistics
import subprocess

import pytest
from cpu_runs import BRIEF, ONE_ROW, TINY, column, limited, read_csv

COLUMN_NAMES = """
    format_version timestamp host rank label case scope kernel backend on joined from to both_ways
    type stride migrate advise bind size isa stores pages block_size blocks device elements
    array_bytes threads variant page_bytes cache_bytes peak_gbps bytes samples seconds gbps
    gbps_best gbps_worst link_gbps spread_percent peak_percent latency_ns status notes job_id node
    version driver uuid pci_address memory_nodes cache_levels passes floor_gbps sm_mhz memory_mhz
    temperature_c power_w throttle_reasons ecc ecc_errors pcie_gen pcie_width
"""
COLUMNS = COLUMN_NAMES.split()
AWKWARD_LABEL = 'a "b", c;\\d\n\te\r 100%s é€\x1b[2J'
ENDLESS = ("--on", "cpu", "--time", "86400")


def metrics(text):
    parser = pytest.importorskip("prometheus_client.parser")
    return {family.name: family.samples for family in parser.text_string_to_metric_families(text)}


@pytest.mark.portable
def test_csv_is_clean_while_warnings_are_given(polystream):
    result = polystream(*ONE_ROW, "--kernel", "latency", "--on", "gpu0", "--csv")
    assert "no GPU" in result.stderr
    header, *lines = result.stdout.splitlines()
    assert header.split(",")[: len(COLUMNS)] == COLUMNS
    assert len(lines) == len(result.rows) == 4
    for row in result.rows:
        assert None not in row and None not in row.values()
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", row["timestamp"])
        assert [name for name, cell in row.items() if cell in ("0", "nan", "inf")] == ["rank"]


@pytest.mark.portable
def test_json_has_the_samples_behind_each_figure(polystream):
    arguments = [*ONE_ROW, "--samples", "9", "--format", "json"]
    document = polystream(*arguments).json
    assert (document["format_version"], document["exit_status"]) == (1, 0)
    assert document["command"][1:] == arguments
    assert document["build"]["version"] in polystream("--version").stdout
    (row,) = document["rows"]
    assert list(row)[: len(COLUMNS)] == COLUMNS
    assert (row["host"], row["uuid"]) == (document["machine"]["host"], None)
    times = row["sample_seconds"]
    low, median, high = statistics.quantiles(times, method="inclusive")
    assert len(times) == row["samples"] == 9
    assert row["seconds"] == pytest.approx(median, rel=1e-6)
    assert row["gbps_best"] == pytest.approx(row["bytes"] / min(times) / 1e9)
    assert row["gbps_worst"] == pytest.approx(row["bytes"] / max(times) / 1e9)
    assert row["spread_percent"] == pytest.approx(100 * (high - low) / median, rel=0.01, abs=1e-4)


def test_a_label_survives_every_format(polystream):
    labelled = (*ONE_ROW, "--label", AWKWARD_LABEL)
    assert column(polystream.rows(*labelled), "label") == [AWKWARD_LABEL]
    assert polystream(*labelled, "--format", "json").json["rows"][0]["label"] == AWKWARD_LABEL
    table = polystream(*labelled).stdout
    assert "100%s é€" in table and "\x1b" not in table
    (sample,) = metrics(polystream(*labelled, "--format", "prometheus").stdout)["polystream_gbps"]
    assert sample.labels["label"] == AWKWARD_LABEL


@pytest.mark.parametrize("label", ["=1+1", "+1", "-1", "@SUM(A1)", "'quoted", "\t=1", "\r=1"])
def test_a_spreadsheet_will_not_run_a_label(polystream, label):
    (row,) = polystream.rows(*ONE_ROW, f"--label={label}", env={"SLURM_JOB_ID": label})
    assert row["label"] == row["job_id"] == f"'{label}"


def test_numbers_ignore_a_decimal_comma_locale(polystream, tmp_path):
    make_locale = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"]
    if not shutil.which("localedef") or subprocess.call(make_locale) != 0:
        pytest.skip("needs localedef and the source of de_DE")
    german = {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE"}
    assert subprocess.check_output([shutil.which("locale"), "decimal_point"], env=german) == b",\n"
    (row,) = polystream.rows(*BRIEF, "--kernel", "read", "--size", "1.5K", env=german)
    assert row["array_bytes"] == "1536"
    assert float(row["gbps"]) == pytest.approx(1536 / float(row["seconds"]) / 1e9)


def test_prometheus_has_each_series_once(polystream):
    lists = ("--kernel", "read,read,latency", "--variant", "scalar,portable-normal-s1-p0")
    result = polystream(*TINY, *lists, "--memory", "cpu,numa999", "--format", "prometheus")
    found = metrics(result.stdout)
    for samples in found.values():
        assert len({str(sample.labels) for sample in samples}) == len(samples)
    variants = {sample.labels.get("asked_variant") for sample in found["polystream_gbps"]}
    assert variants == {"scalar", "portable-normal-s1-p0"}
    assert {(s.labels["from"], s.value) for s in found["polystream_ok"]} == {
        ("cpu", 1),
        ("numa999", 0),
    }
    assert 0 < found["polystream_latency_seconds"][0].value < 1
    assert found["polystream_exit_status"][0].value == result.status == 3


def test_latency_has_no_rate_in_prometheus(polystream):
    found = metrics(polystream(*TINY, "--kernel", "latency", "--format", "prometheus").stdout)
    assert "polystream_latency_seconds" in found
    assert [name for name in found if "gbps" in name] == []


def test_two_metrics_files_of_one_folder_share_no_series(polystream):
    series = []
    for run in ("--preset", "health"), ("--preset", "quick"), ("--label", "a"), ("--label", "b"):
        found = metrics(polystream(*ONE_ROW, *run, "--format", "prometheus").stdout)
        series += [(s.name, str(s.labels)) for samples in found.values() for s in samples]
    assert len(series) == len(set(series))


def test_a_prometheus_file_is_replaced_by_a_rename(polystream, faulty, tmp_path):
    path = tmp_path / "node.prom"
    path.write_text("old\n")
    with open(path) as old:
        process = faulty.start(*ONE_ROW, "--output", path, "--force", env={"FAULT": "stall"})
        process.stderr.readline()
        during = path.read_text(), list(tmp_path.glob("*.prom"))
        process.terminate()
        faulty.finish(process)
        assert during == ("old\n", [path])
        assert polystream(*ONE_ROW, "--output", path, "--force").status == 0
        assert old.read() == "old\n"
    assert len(metrics(path.read_text())["polystream_gbps"]) == 1
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "name, start",
    [
        ("a b.CSV", "format_version,"),
        ("a.json", "{"),
        ("a.prom", "# HELP"),
        ("a.txt", "polystream"),
    ],
)
def test_a_file_has_the_format_of_its_name_and_is_kept_without_force(
    polystream, tmp_path, name, start
):
    path = tmp_path / name
    path.write_text("precious\n" * 10000)
    refused = polystream(*ENDLESS, "--output", path)
    assert (refused.status, path.read_text()) == (1, "precious\n" * 10000)
    assert "--force" in refused.stderr
    result = polystream(*ONE_ROW, "--output", path, "--force")
    assert (result.status, result.stderr) == (0, "")
    assert "\ntriad " in result.stdout
    assert path.read_text().startswith(start) and "precious" not in path.read_text()


@pytest.mark.parametrize("name", ["missing/a.csv", "missing/a.prom", "folder.json"])
def test_a_bad_path_fails_before_measuring(polystream, tmp_path, name):
    (tmp_path / "folder.json").mkdir()
    result = polystream(*ENDLESS, "--output", tmp_path / name)
    assert (result.status, result.stdout) == (1, "")
    assert f"cannot write {tmp_path / name}: " in result.stderr


@pytest.mark.parametrize("form", ["table", "csv", "json", "prometheus"])
def test_a_full_disk_is_status_1(polystream, form):
    result = polystream(*ONE_ROW, "--format", form, "--output", "/dev/full")
    assert (result.status, "No space left on device" in result.stderr) == (1, True)


@pytest.mark.parametrize("option", ["--csv", "--help", "--man", "--list", "--dry-run"])
def test_a_full_standard_output_is_status_1(polystream, option):
    with open("/dev/full", "w") as full:
        result = polystream(*ONE_ROW, option, stdout=full)
    assert (result.status, "cannot write standard output" in result.stderr) == (1, True)


def test_a_disk_that_fills_in_mid_run_keeps_whole_rows(polystream, tmp_path):
    path = tmp_path / "results.csv"
    result = polystream(*TINY, "--output", path, preexec_fn=limited(resource.RLIMIT_FSIZE, 1800))
    assert (result.status, str(path) in result.stderr) == (1, True)
    assert 0 < len(read_csv(path)) < 9


def test_losing_the_table_does_not_cost_the_file(polystream, tmp_path):
    with open("/dev/full", "w") as full:
        assert polystream(*TINY, "--output", tmp_path / "a.json", stdout=full).status == 0
    assert len(json.loads((tmp_path / "a.json").read_text())["rows"]) == 9


def test_closed_standard_streams_do_not_pollute_the_file(polystream, tmp_path):
    arguments = (*ONE_ROW, "--on", "gpu0", "--output", tmp_path / "a.csv")
    assert polystream(*arguments, preexec_fn=lambda: os.closerange(1, 3)).status == 3
    assert column(read_csv(tmp_path / "a.csv"), "status") == ["ok", "skipped"]


def test_12_writers_share_one_file(polystream, tmp_path):
    shared = (*TINY, "--output", tmp_path / "all.csv", "--append")
    writers = [polystream.start(*shared, "--label", f"writer\n{n}") for n in range(12)]
    assert [polystream.finish(writer).status for writer in writers] == [0] * 12
    assert sorted(column(read_csv(tmp_path / "all.csv"), "label", "case")) == sorted(
        (f"writer\n{n}", str(case)) for n in range(12) for case in range(1, 10)
    )


def test_append_waits_for_the_lock(polystream, tmp_path):
    path = tmp_path / "all.csv"
    with open(path, "w") as holder:
        fcntl.lockf(holder, fcntl.LOCK_EX)
        writer = polystream.start(*ONE_ROW, "--output", path, "--append")
        with pytest.raises(subprocess.TimeoutExpired):
            writer.wait(0.5)
        assert path.stat().st_size == 0
    assert polystream.finish(writer).status == 0
    assert len(read_csv(path)) == 1


@pytest.mark.parametrize(
    "spoil, cause",
    [
        (lambda text: "name,rate\na,1\n", "other columns"),
        (lambda text: text.replace("\n", ",extra\n"), "other columns"),
        (lambda text: text.replace(",", ";"), "another program saved it"),
        (lambda text: text[:-30], "last line is incomplete"),
    ],
)
def test_append_refuses_a_file_that_it_would_spoil(polystream, tmp_path, spoil, cause):
    path = tmp_path / "all.csv"
    path.write_text(before := spoil(polystream(*ONE_ROW, "--csv").stdout))
    result = polystream(*ENDLESS, "--output", path, "--append")
    assert (result.status, path.read_text()) == (1, before)
    assert cause in result.stderr


def test_append_refuses_what_it_cannot_lock(polystream):
    result = polystream(*ENDLESS, "--csv", "--output", "/dev/null", "--append")
    assert (result.status, "not a regular file" in result.stderr) == (1, True)


@pytest.mark.parametrize("option", ["--verbose", "--csv", "--dry-run"])
def test_a_reader_that_leaves_ends_the_run_without_a_message(polystream, option):
    sweep = (*BRIEF, "--kernel", "triad", "--threads", 1, "--elements", "1..2000:+1")
    with polystream.start(*sweep, option, pipesize=4096) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)
