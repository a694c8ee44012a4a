"""A health check has a word for every node. Speeds mean nothing here, so any verdict will do."""

import pytest
from truth import BRIEF, check

HEALTH = f"--preset health --size 4M {BRIEF}"
ANY_VERDICT = (0, 3, 4, 5)


@pytest.mark.parametrize(
    ("shape", "launcher", "policy"),
    [("cxl", "", None), ("memoryless", "", None), ("two", "numactl --membind=1", {1})],
)
def test_every_node_is_a_part(machine, shape, launcher, policy):
    guest = machine(shape)
    guest.run("sysctl -q kernel.numa_balancing=0")
    rows = guest.rows(HEALTH, launcher, statuses=ANY_VERDICT)
    assert set(check(guest, rows, policy)) == {0}
    parts = [row["on"] for row in rows if row["scope"] == "part"]
    assert [on for on in parts if on.removeprefix("numa").isdigit()] == [
        f"numa{node}" for node in range(len(guest.nodes))
    ]
