"""Every pass of a memcpy copies the same bytes, and yet a single lost one is caught."""

import pytest
from gpu_checks import BRIEFLY
from simulated import counted, machine


@pytest.mark.parametrize(
    "case",
    [
        ("--size", "32K"),
        ("--elements", 3, "--type", "float", "--from", "gpu0", "--to", "cpu", "--backend", "host"),
        ("--size", "4K", "--from", "gpu0", "--to", "cpu+gpu1"),
        ("--size", "4K", "--backend", "managed"),
    ],
)
def test_any_one_lost_copy_fails(sim, case):
    copy = ("--on", "gpu0", "--kernel", "memcpy", *case, *BRIEFLY)
    settings = {"FAULT": "idle", "WORK_BYTES": 1, "LAUNCH_US": 300, "MEMORY_GBPS": 1}
    (row,) = machine(sim, **settings, FAULT_COUNT=0).rows(*copy)
    assert int(row["passes"]) > 1
    for occasion in range(1, 200):
        program = machine(sim, **settings, FAULT_FROM=occasion, FAULT_COUNT=1)
        result = program(*copy, "--csv")
        if result.status == 0:
            break
        assert "did not arrive" in result.rows[0]["notes"]
    _, counters = counted(program, *copy)
    assert counters["faults_injected"] == 0
    assert occasion > 2 * int(row["passes"])


def test_a_lost_first_copy_fails_among_many(sim):
    copy = ("--on", "gpu0", "--kernel", "memcpy", "--size", "64K", *BRIEFLY)
    fast = {"MEMORY_GBPS": 100, "LAUNCH_US": 1, "L2": "16K"}
    assert int(machine(sim, **fast).rows(*copy)[0]["passes"]) > 128
    (row,) = machine(sim, **fast, FAULT="drop-launch", FAULT_FROM=4).rows(*copy, status=1)
    assert "did not arrive whole in pass 1 of" in row["notes"]


def test_one_lost_call_of_libcs_memcpy_fails(faulty):
    case = ("--kernel", "memcpy", "--size", "4K", "--threads", 1, "--samples", 3)
    (row,) = faulty.rows(*case, env={"FAULT": "drop-copy"}, status=1)
    _, _, done, _, wanted, _ = row["notes"].split()
    assert int(done) == int(wanted) - 1
