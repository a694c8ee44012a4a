"""The node health check: a scheduler reads nothing but its exit status."""

import csv
import subprocess

import pytest
from batch_jobs import BUILD, SCRIPTS, rows_of

SMALL = "--size 1M --samples 2"


@pytest.fixture
def check(tmp_path):
    def run(*arguments, program=f'exec "{BUILD}/polystream" "$@" {SMALL}', **variables):
        wrapper = tmp_path / "polystream"
        wrapper.write_text(f"#!/bin/sh\n{program}\n")
        wrapper.chmod(0o755)
        # As under a scheduler, there is no PATH.
        env = {
            "POLYSTREAM": str(wrapper),
            "POLYSTREAM_EXPECT": str(tmp_path / "good.csv"),
            "POLYSTREAM_METRICS": str(tmp_path / "health.prom"),
            **variables,
        }
        command = [SCRIPTS / "health-check.sh", *arguments]
        return subprocess.run(command, env=env, timeout=120, check=False).returncode

    return run


def record_reference(path, factor):
    command = [BUILD / "polystream", "--preset", "health", *SMALL.split(), "--output", path]
    subprocess.run(command, env={}, check=True)
    rows = rows_of(path)
    for row in rows:
        for column, scale in (("gbps", factor), ("link_gbps", factor), ("seconds", 1 / factor)):
            row[column] = row[column] and float(row[column]) * scale
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


@pytest.mark.parametrize(("factor", "status"), [(1e-4, 0), (1e4, 4)])
def test_the_node_is_held_to_the_reference(check, tmp_path, factor, status):
    record_reference(tmp_path / "good.csv", factor)
    assert check() == status


def test_a_missing_reference_is_not_a_healthy_node(check):
    assert check() == 2


def test_each_check_replaces_the_metrics_of_the_last(check, tmp_path):
    for label, floor, status in (("first", "0.0001", 0), ("second", "1000000", 4)):
        assert check("--min-gbps", floor, "--label", label) == status
    metrics = (tmp_path / "health.prom").read_text()
    assert '"second"' in metrics
    assert '"first"' not in metrics


def test_a_hang_fails_the_check(check):
    assert check(program="exec sleep 60", POLYSTREAM_TIMEOUT="0.1") == 124
