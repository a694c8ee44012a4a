"""scripts/sites/reframe_check.py under a real ReFrame, on simulated nodes."""

import json
import shutil

import pytest
from nodes import SCRIPTS, simulated_node
from simulated import HOST_GBPS

pytestmark = pytest.mark.skipif(not shutil.which("reframe"), reason="needs reframe")


@pytest.fixture
def check(sim, tmp_path):
    """Runs the check; returns ReFrame's status and its record of the one test case."""

    def run(*arguments, options="--samples 3", **settings):
        node = simulated_node(sim, tmp_path / "node", **{"GPUS": 2, **settings})
        reframe = type(sim)(shutil.which("reframe"), {**node.env, "HOME": tmp_path})
        result = reframe(
            *("-c", SCRIPTS / "sites/reframe_check.py", "-r", "--report-file=report.json"),
            *("-S", f"executable={sim.path}", "-S", f"options={options}", *arguments),
            cwd=tmp_path,
        )
        (case,) = json.loads((tmp_path / "report.json").read_text())["runs"][-1]["testcases"]
        return result.status, case

    return run


def test_a_healthy_node_passes_and_leaves_its_figures(check, tmp_path):
    status, case = check()
    assert (status, case["result"]) == (0, "pass")
    figures = {name.split(":")[-1]: (v[0], v[4]) for name, v in case["perfvalues"].items()}
    upload = figures["memcpy_on_gpu1_from_cpu_to_gpu1"]
    assert upload == (pytest.approx(HOST_GBPS, rel=0.01), "GB/s")
    assert figures["latency_on_gpu0_from_gpu0"] == (pytest.approx(500, rel=0.01), "ns")
    assert list(tmp_path.glob("output/**/polystream.json"))


@pytest.mark.parametrize(
    ("sickness", "words"),
    [
        ({"NVML": "ecc-errors", "NVML_GPU": 1}, ["status 4", "gpu1", "ECC"]),
        ({"FAULT": "corrupt", "FAULT_GPU": 1}, ["status 1", "gpu1"]),
        ({"options": "--label {0} --on {gpu}"}, ["no results", "'{gpu}'"]),
    ],
    ids=["ecc", "wrong-data", "bad-option"],
)
def test_a_sick_node_fails_with_the_reason(check, sickness, words):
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
