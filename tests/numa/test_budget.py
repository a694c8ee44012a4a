"""No size that the plan accepts is killed for memory. The stride only saves the emulator's time."""

import pytest
from truth import BRIEF, check, findings

SPARSE = f"{BRIEF} --stride 4K"


# Not `--pages huge`, which skips a row when Linux cannot compact so full a node. The default asks
# for huge pages in the same way, and takes what it gets.
@pytest.mark.parametrize("pages", ["", "--pages normal"])
def test_all_of_a_nodes_free_memory_can_be_had(machine, pages):
    guest = machine("unequal")
    guest.run("fill_cache 1")
    rows = guest.rows(f"{SPARSE} --kernel read --on numa1 --size 98%,100% {pages}")
    assert [row["notes"] for row in rows if row["status"] != "ok"] == []
    assert check(guest, rows) == [0] * 2


def test_shares_that_outgrow_their_node_spill_and_say_so(machine):
    guest = machine("unequal")
    guest.run("fill_cache 1; sysctl -q kernel.numa_balancing=0")
    (row,) = guest.rows(f"{SPARSE} --kernel copy --on cpu --size 50%")
    assert check(guest, [row])[0] > 0.1


def test_arrays_that_may_go_anywhere_leave_room_for_bound_ones(machine):
    guest = machine("unequal")
    arguments = f"{SPARSE} --kernel copy --on cpu --from cpu --to numa1 --size 100%"
    (row,) = guest.rows(arguments, "numactl --preferred=1")
    assert check(guest, [row], policy={0, 1}) == [0]


@pytest.mark.parametrize(("memory", "status"), [("numa1", "skipped"), ("cpu", "ok")])
def test_memory_that_another_program_took_after_the_plan_is_not_bound(machine, memory, status):
    hog = "numactl --membind=1 dd if=/dev/zero of=/tmp/late.hog bs=1M count=80"
    meddle = f'system("killall -STOP polystream; {hog}; killall -CONT polystream")'
    arguments = f"--kernel read --stride 4K --on numa1 --memory {memory} --size 4M,5M,100M --time 1"
    command = f"polystream {arguments} --variant scalar --csv | awk 'NR == 1 {{{meddle}}} 1'"
    *_, row = machine("unequal").run(command).rows
    assert (row["size"], row["status"]) == (str(100 << 20), status)
    assert "no longer has room" in row["notes"] or "misplaced" in findings(row)


def test_many_arrays_fit_a_cgroup_with_their_padding(machine):
    guest = machine("four")
    # Each of the 24 arrays takes two huge pages at the first size, and three at the second.
    arguments = f"{SPARSE} --kernel hexad --on all-numa --size 2100K,4100K"
    rows = guest.rows(arguments, "confined memory.max=128M --", statuses=[3])
    assert check(guest, rows) == [0] * 4
