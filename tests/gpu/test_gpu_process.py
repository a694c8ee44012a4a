"""The process around the measurement: which GPU it sees, its memory, and stopping it."""

import csv
import os
import signal
import subprocess
import time

from gpu_checks import BRIEFLY

SMALL = ("--kernel", "read", "--size", "4K", *BRIEFLY)


def test_a_uuid_selects_its_gpu(gpu, survey):
    last = survey[-1]
    (row,) = gpu.rows("--on", "each-gpu", *SMALL, env={"CUDA_VISIBLE_DEVICES": last["uuid"]})
    assert (row["on"], row["uuid"], row["pci_address"]) == (
        "gpu0",
        last["uuid"],
        last["pci_address"],
    )


def test_hidden_gpus_leave_the_cpu(gpu):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    assert [row["on"] for row in gpu.rows(*SMALL, env=hidden)] == ["cpu"]
    result = gpu("--on", "gpu0", *SMALL, env=hidden)
    assert result.status == 3
    assert "CUDA_VISIBLE_DEVICES" in result.stderr


def peak_host_bytes(gpu, size):
    case = ("--on", "gpu0", "--kernel", "copy", "--variant", "tile-256", "--size", size)
    with gpu.start(*case, *BRIEFLY, stdout=subprocess.DEVNULL, stderr=None) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss * 1024


def test_the_host_holds_no_copy_of_the_arrays(gpu):
    assert peak_host_bytes(gpu, "1G") < peak_host_bytes(gpu, "1M") + (128 << 20)


def test_sigterm_stops_a_very_long_kernel(gpu, tmp_path):
    """One thread takes many seconds over one pass of the second size."""
    output = tmp_path / "rows.csv"
    shape = ("--block-size", 1, "--blocks", 1, "--size", "64K,1G")
    process = gpu.start("--on", "gpu0", "--kernel", "triad", *shape, *BRIEFLY, "--output", output)
    while process.poll() is None and not (output.exists() and output.read_text().count("\n") > 1):
        time.sleep(0.05)
    time.sleep(0.5)
    process.terminate()
    result = gpu.finish(process, timeout=10)
    assert result.status == 128 + signal.SIGTERM, result.stderr
    with output.open(newline="") as file:
        assert [(row["size"], row["status"]) for row in csv.DictReader(file)] == [("65536", "ok")]


def findings(row):
    return set(row["findings"].split())


def test_a_healthy_gpu_has_no_fault(gpu):
    rows = gpu.rows("--on", "gpu0", "--kernel", "read,memcpy", "--from", "gpu0,cpu", "--samples", 3)
    remarks = {"noisy", "throttled", "power-cap", "thermal", "no-nvlinks", "unlocated"}
    assert [findings(row) - remarks for row in rows] == 4 * [set()]


def test_a_second_polystream_is_another_process(gpu, tmp_path):
    output = tmp_path / "rows.csv"
    case = ("--on", "gpu0", "--kernel", "read", "--size", "1G", "--variant", "tile-256")
    other = gpu.start(*case, "--time", 60, "--interval", 0.1, "--output", output)
    while other.poll() is None and not (output.exists() and output.read_text().count("\n") > 1):
        time.sleep(0.05)
    try:
        (row,) = gpu.rows(*case, "--samples", 3)
    finally:
        other.terminate()
        gpu.finish(other)
    assert "other-process" in findings(row)
