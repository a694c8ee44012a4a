"""scripts/sites/reframe_check.py under a real ReFrame, on simulated nodes."""

import json
import shutil
from pathlib import Path

import pytest
from steady import GPUS, steady_machine

pytestmark = pytest.mark.skipif(not shutil.which("reframe"), reason="needs reframe")

CHECK = Path(__file__).resolve().parents[2] / "scripts/sites/reframe_check.py"
UPLOAD = "memcpy_on_gpu1_from_cpu_to_gpu1"


@pytest.fixture
def check(program, tmp_path):
    """Runs the check; returns ReFrame's status and its record of the one test case."""
    steady = program("polystream-steady")

    def run(*arguments, options="--samples 3", **settings):
        node = steady_machine(tmp_path / "node", gpus=2, **settings)
        reframe = type(steady)(shutil.which("reframe"), {**node, "HOME": tmp_path})
        result = reframe(
            *("-c", CHECK, "-r", "--report-file=report.json"),
            *("-S", f"executable={steady.path}", "-S", f"options={options}", *arguments),
            cwd=tmp_path,
        )
        (case,) = json.loads((tmp_path / "report.json").read_text())["runs"][-1]["testcases"]
        return result.status, case

    return run


def test_a_healthy_node_passes_and_leaves_its_figures(check, tmp_path):
    status, case = check(UPLINK_GBPS=60)
    assert (status, case["result"]) == (0, "pass")
    figures = {name.split(":")[-1]: (v[0], v[4]) for name, v in case["perfvalues"].items()}
    upload = figures[UPLOAD]
    assert upload == (pytest.approx(GPUS["HOST_GBPS"], rel=0.01), "GB/s")
    assert figures[f"{UPLOAD}_together"] == (pytest.approx(30, rel=0.01), "GB/s")
    assert figures["latency_on_gpu0_from_gpu0"] == (pytest.approx(500, rel=0.01), "ns")
    assert list(tmp_path.glob("output/**/polystream.json"))


@pytest.mark.parametrize(
    ("sickness", "words"),
    [
        ({"NVML": "ecc-errors@1"}, ["status 4: gpu1 (GPU-e1e1", ") is faulty", "ECC"]),
        ({"FAULT": "corrupt", "FAULT_GPU": 1}, ["status 1: gpu1 (", ") is faulty"]),
        ({"SLOW_GPU": 0, "NVML": "other-process"}, ["status 5: gpu0 (", ") is unknown", "process"]),
        ({"options": "--label {0} --on {gpu}"}, ["no results", "'{gpu}'"]),
    ],
    ids=["ecc", "wrong-data", "busy", "bad-option"],
)
def test_a_sick_or_busy_node_fails_with_the_reason(check, sickness, words):
    status, case = check(**sickness)
    assert (status, case["fail_phase"]) == (1, "sanity")
    assert [word for word in words if word not in case["fail_reason"]] == []


def test_a_node_with_fewer_gpus_than_its_partition_fails(check, tmp_path):
    partition = {"name": "gpu", "scheduler": "local", "launcher": "srun", "environs": ["builtin"]}
    partition["devices"] = [{"type": "gpu", "num_devices": 4}]
    system = {"name": "site", "hostnames": [".*"], "partitions": [partition]}
    (tmp_path / "site.json").write_text(json.dumps({"systems": [system]}))
    status, case = check("-C", "site.json")
    assert status == 1
    assert "found 2 of the partition's 4 GPUs" in case["fail_reason"]
