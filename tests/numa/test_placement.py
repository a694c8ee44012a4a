"""Pages and threads are where the row says, whatever the kernel would rather do."""

import pytest
from truth import BRIEF, check, findings, numbers

READ = f"{BRIEF} --kernel read"


def vmstat(guest, name):
    return int(guest.run(f"grep -w {name} /proc/vmstat").lines[0].split()[1])


@pytest.mark.parametrize(("node", "pages"), [(0, "huge"), (1, "normal")])
def test_shares_lie_on_their_nodes_whatever_the_page_cache_holds(machine, node, pages):
    guest = machine("two")
    guest.run(f"fill_cache {node}")
    rows = guest.rows(f"{BRIEF} --on cpu --kernel triad --size 20000008 --pages {pages}")
    assert check(guest, rows) == [0]
    assert rows[0]["page_bytes"] == str({"huge": 2 << 20, "normal": 4096}[pages])


def test_so_do_those_of_the_default_size(machine):
    guest = machine("two")
    guest.run("fill_cache 0")
    assert check(guest, guest.rows(READ)) == [0]


def test_balancing_leaves_the_arrays_alone(machine):
    guest = machine("two")
    before = vmstat(guest, "numa_pte_updates")
    rows = guest.rows("--on cpu --kernel read --variant scalar --size 32M --pages normal --time 3s")
    assert check(guest, rows) == [0]
    # It did run, on the heap and the stacks.
    assert 0 < vmstat(guest, "numa_pte_updates") - before < 8192 / 2


def test_without_mbind_pages_that_balancing_watches_are_located(machine):
    guest = machine("two")
    before = vmstat(guest, "numa_huge_pte_updates")
    arguments = "--on each-numa --kernel read --variant scalar --size 8M --time 2s"
    assert check(guest, guest.rows(arguments, refuse=True)) == [0, 0]
    assert vmstat(guest, "numa_huge_pte_updates") > before


def test_without_mbind_a_row_is_skipped_if_its_pages_leave_during_the_samples(machine):
    guest = machine("two")
    # Balancing is on only during the first case's samples, however slow the host is.
    guest.run("sysctl -q kernel.numa_balancing=0")
    arguments = "--on numa0 --memory numa1 --kernel read,write --variant scalar --size 8M"
    steps = (
        '/,window,read,/ {system("sysctl -q kernel.numa_balancing=1")}',
        '/,job,read,/ {system("sysctl -q kernel.numa_balancing=0")}',
        '/,window,write,/ && !stopped++ {system("killall polystream")}',
    )
    command = f"observe --refuse polystream {arguments} --time 60s --interval 1s --csv"
    rows = guest.run(f"{command} | awk '{' '.join(steps)} 1'").rows
    first, *_, last = (row for row in rows if row["kernel"] == "read")
    assert (first["memory_nodes"], "misplaced" in findings(first)) == ("numa1", False)
    assert (last["scope"], last["status"], last["gbps"]) == ("job", "skipped", "")
    assert "most pages are not on numa1" in last["notes"]
    assert sum(pages for node, pages in last["seen"][0]["arrays"][0] if node == 0) > 1024
    # The next case did not take that array over.
    assert any(row["kernel"] == "write" and row["status"] == "ok" for row in rows)


def test_without_mbind_a_row_is_skipped_if_its_node_took_few_pages(machine):
    guest = machine("two")
    guest.run("fill_cache 1; sysctl -q kernel.numa_balancing=0")
    rows = guest.rows(f"{READ} --on each-numa --memory numa1 --size 120M", refuse=True)
    assert (rows[0]["status"], rows[0]["gbps"]) == ("skipped", "")
    assert "most pages are not on numa1" in rows[0]["notes"]
    assert check(guest, rows)[0] > 0.02


def test_without_mbind_a_node_without_cores_is_skipped(machine):
    (row,) = machine("cxl").rows(f"{READ} --memory numa2 --size 4M", refuse=True, statuses=[3])
    assert "cannot bind memory to numa2" in row["notes"]


def test_a_misplaced_row_is_no_reference(machine):
    guest = machine("two")
    guest.run("fill_cache 1; sysctl -q kernel.numa_balancing=0")
    arguments = f"{READ} --on numa1 --size 64M"
    guest.run(f"observe --refuse polystream {arguments} -o /tmp/misplaced.csv")
    row, *_ = guest.rows(f"{arguments} --expect /tmp/misplaced.csv", statuses=[3])
    assert (row["floor_gbps"], "misplaced" in findings(row)) == ("", False)


def test_a_row_says_so_if_the_kernel_will_not_say(machine):
    blind = 'sh -c \'mount --bind /dev/null /proc/$$/numa_maps && exec "$0" "$@"\' polystream'
    arguments = f"{READ} --on numa0 --memory each-numa --size 4M"
    for row in machine("two").rows(arguments, program=blind):
        assert (row["status"], row["memory_nodes"], "unlocated" in findings(row)) == (
            "ok",
            "",
            True,
        )
    unbound = machine("two").rows(arguments, refuse=True, program=blind)
    assert [row["status"] for row in unbound] == ["ok", "skipped"]


@pytest.mark.parametrize("refuse", [False, True], ids=["mbind", "refused"])
@pytest.mark.parametrize(
    ("policy", "nodes"),
    [("--interleave=all", {0, 1, 2, 3}), ("--membind=2", {2}), ("--preferred=3", {3})],
)
def test_the_users_policy_decides(machine, policy, nodes, refuse):
    guest = machine("four")
    rows = guest.rows(f"{READ} --on cpu,numa1 --size 16M", f"numactl {policy}", refuse)
    assert check(guest, rows, policy=nodes) == [0, 0]
    assert [numbers(row["memory_nodes"]) for row in rows] == [nodes, nodes]


@pytest.mark.parametrize(("policy", "status"), [("--preferred=1", 0), ("--membind=1", 3)])
def test_only_a_binding_limits_the_size(machine, policy, status):
    command = f"numactl {policy} polystream {READ} --size 400M --dry-run"
    assert ("the allowed NUMA nodes" in machine("four").run(command, [status]).lines[1]) == bool(
        status
    )


def test_two_threads_take_a_socket_each(machine):
    guest = machine("four")
    rows = guest.rows(f"{READ} --threads 2 --bind spread,close --size 8M")
    assert check(guest, rows) == [0, 0]
    assert [row["seen"][0]["cpus"] for row in rows] == [[0, 2], [0, 1]]


def test_a_split_has_its_weights(machine):
    guest = machine("cxl")
    (row,) = guest.rows(f"{READ} --on numa0 --memory numa0:3+numa2:1 --size 16M")
    assert check(guest, [row]) == [0]
    assert sorted(row["seen"][0]["arrays"]) == [[[0, 3072]], [[2, 1024]]]


def test_threads_whose_node_has_no_memory_are_not_misplaced(machine):
    guest = machine("memoryless")
    rows = guest.rows(f"{READ} --on cpu,each-numa --size 8M")
    assert check(guest, rows) == [0] * 5
    assert [row["from"] for row in rows] == ["cpu", "numa0", "cpu", "cpu", "numa3"]


def test_a_cpuset_confines_threads_and_pages(machine):
    guest = machine("four")
    cpuset = "confined cpuset.cpus=1-2 cpuset.mems=2-3 --"
    rows = guest.rows(f"{READ} --on cpu --memory cpu,each-numa --size 8M", cpuset)
    assert [row["status"] for row in rows] == ["ok", "skipped", "skipped", "ok", "ok"]
    assert check(guest, rows, allowed={2, 3}) == [0, 0, 0]
    assert rows[0]["seen"][0]["cpus"] == [1, 2]
