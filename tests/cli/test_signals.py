"""Nothing measured is lost when a run is stopped."""

import json
import signal
import time

import pytest
from cpu_runs import BRIEF, TINY, column, read_csv

SIGNALS = [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1]
SWEEP = (*BRIEF, "--kernel", "triad", "--threads", "1", "--elements", "1..100000:+1")
STALL_IN_COPY = {"FAULT": "stall", "FAULT_KERNEL": "copy"}
# The promise is 2 s; a test on a busy machine only tells stopping from hanging.
PATIENCE = 20


def wait_for_lines(path, count):
    deadline = time.monotonic() + PATIENCE
    while not path.exists() or path.read_bytes().count(b"\n") < count:
        assert time.monotonic() < deadline
        time.sleep(0.005)


def stop(program, process, number, times=1):
    for _ in range(times):
        process.send_signal(number)
        time.sleep(0.001)
    return program.finish(process, PATIENCE)


@pytest.mark.parametrize("times", [1, 2])
@pytest.mark.parametrize("number", [*SIGNALS, signal.SIGHUP, signal.SIGUSR2, signal.SIGXCPU])
def test_in_mid_sweep(polystream, tmp_path, number, times):
    path = tmp_path / "results.json"
    process = polystream.start(*SWEEP, "--output", path)
    wait_for_lines(path, 11)
    result = stop(polystream, process, number, times)
    document = json.loads(path.read_text())
    assert result.status == document["exit_status"] == 128 + number
    rows = document["rows"]
    assert column(rows, "elements", "status") == [(n + 1, "ok") for n in range(len(rows))]
    assert len(rows) >= 3


@pytest.mark.parametrize("times", [1, 2])
@pytest.mark.parametrize("number", SIGNALS)
def test_in_a_pass_that_never_ends(faulty, number, times):
    arguments = (*TINY, "--kernel", "read,copy,add", "--format", "json")
    process = faulty.start(*arguments, env=STALL_IN_COPY)
    assert process.stderr.readline() == b"stalled\n"
    result = stop(faulty, process, number, times)
    assert result.status == result.json["exit_status"] == 128 + number
    assert column(result.json["rows"], "kernel") == ["read"]


def test_after_sigkill_the_csv_holds_whole_rows(polystream, tmp_path):
    path = tmp_path / "results.csv"
    process = polystream.start(*SWEEP, "--output", path)
    wait_for_lines(path, 6)
    assert stop(polystream, process, signal.SIGKILL).status == -signal.SIGKILL
    assert len(read_csv(path)) >= 5


def test_after_sigkill_a_json_file_is_complete(faulty, tmp_path):
    path = tmp_path / "results.json"
    # Each size of `read` is written before `copy` begins, since sizes take no turns.
    arguments = (*BRIEF, "--size", "16K,32K", "--kernel", "read,copy", "--output", path)
    process = faulty.start(*arguments, "--threads", 1, env=STALL_IN_COPY)
    assert process.stderr.readline() == b"stalled\n"
    assert stop(faulty, process, signal.SIGKILL).status == -signal.SIGKILL
    document = json.loads(path.read_text())
    assert (document["exit_status"], column(document["rows"], "kernel")) == (137, ["read"] * 2)


def test_nohup_is_respected(polystream, tmp_path):
    path = tmp_path / "results.csv"
    process = polystream.start(*SWEEP, "--output", path, prefix=["nohup"])
    wait_for_lines(path, 2)
    process.send_signal(signal.SIGHUP)
    wait_for_lines(path, path.read_bytes().count(b"\n") + 5)
    assert stop(polystream, process, signal.SIGTERM).status == 128 + signal.SIGTERM


def test_a_reader_that_has_stopped_reading_cannot_hold_the_run(polystream):
    with polystream.start(*SWEEP, "--csv", pipesize=4096) as process:
        try:
            process.stdout.readline()
            time.sleep(0.3)
            process.terminate()
            assert process.wait(PATIENCE) == 128 + signal.SIGTERM
        finally:
            process.kill()


def test_a_table_that_nobody_reads_does_not_cost_the_file(polystream, tmp_path):
    path = tmp_path / "results.json"
    with polystream.start(*SWEEP, "--output", path, pipesize=4096) as process:
        try:
            wait_for_lines(path, 11)
            size = 0
            while size != (size := path.stat().st_size):
                time.sleep(0.3)
            process.terminate()
            assert process.wait(PATIENCE) == 128 + signal.SIGTERM
        finally:
            process.kill()
    assert json.loads(path.read_text())["exit_status"] == 128 + signal.SIGTERM


def test_json_is_complete_when_a_library_ends_the_process(faulty):
    fault = {"FAULT": "exit", "FAULT_KERNEL": "copy"}
    result = faulty(*TINY, "--kernel", "read,copy", "--format", "json", env=fault)
    assert result.status == result.json["exit_status"] == 1
    assert column(result.json["rows"], "kernel") == ["read"]
