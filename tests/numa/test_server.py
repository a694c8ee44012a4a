"""A two-socket server with DIMM records, simulated GPUs and MPI."""

import struct

import pytest
from truth import BRIEF, check_case, findings

PROGRAMS = (
    *("polystream-sim", "sim/libnvidia-ml.so.1", "dmi_memory_id"),
    *("polystream-mpi", "mpiexec", "hydra_pmi_proxy"),
)
RANK_A_SOCKET = "env UCX_TLS=self,sm mpiexec -launcher fork -iface lo -n 2 polystream-mpi"
# By socket and channel.
FILLED = [(0, "A"), (0, "B"), (1, "A")]
EMPTY = [(1, "B")]
CHANNEL_GBPS = 25.6


def smbios(kind, handle, body, strings=()):
    text = b"".join(string.encode() + b"\0" for string in strings) or b"\0"
    return struct.pack("<BBH", kind, 4 + len(body), handle) + body + text + b"\0"


def dimm_records():
    """SMBIOS 2.7: an array of system memory (type 16), and its slots (17) for DDR4-3200 DIMMs."""
    slots = FILLED + EMPTY
    yield smbios(16, 0x1000, struct.pack("<BBBIHHQ", 3, 3, 3, 1 << 24, 0xFFFE, len(slots), 0))
    for handle, slot in enumerate(slots, 0x1100):
        mib, mts = (1536, 3200) if slot in FILLED else (0, 0)
        head = struct.pack("<HHHHHBBBB", 0x1000, 0xFFFE, 64, 64, mib, 9, 0, 1, 2)
        tail = struct.pack("<BHH5xIH", 0x1A, 0x80, mts, 0, mts)
        yield smbios(17, handle, head + tail, ["DIMM 0", f"P{slot[0]} CHANNEL {slot[1]}"])


@pytest.fixture(scope="module")
def server(boot, tmp_path_factory):
    options = []
    for record in [smbios(1, 0x100, bytes([1, 2, 0, 0]), ["Acme", "Server"]), *dimm_records()]:
        file = tmp_path_factory.mktemp("smbios") / "record"
        file.write_bytes(record)
        options += ["-smbios", f"file={file}"]
    guest = boot("two", PROGRAMS, options)
    guest.run("dmi_memory_id | sed s/^/E:/ >/run/udev/data/+dmi:id")
    return guest


def test_the_peak_comes_from_udevs_reading_of_the_firmware(server):
    text = " ".join(" ".join(server.run("polystream --list").lines).split())
    assert f"on 3 of 4 channels, peak {3 * CHANNEL_GBPS:g} GB/s" in text
    rows = server.rows(f"{BRIEF} --kernel read --on each-numa --size 129M --stride 64")
    assert [float(row["peak_gbps"]) / CHANNEL_GBPS for row in rows] == [2, 1]


@pytest.mark.parametrize(
    ("backend", "refuse"), [("pinned", False), ("host", False), ("pinned", True)]
)
def test_a_gpus_host_buffer_lies_beside_it(server, backend, refuse):
    card = "/sys/bus/pci/devices/0000:e1:00.0"
    server.run(f"mount -t tmpfs cards /sys/bus/pci/devices; mkdir {card}; echo 1 >{card}/numa_node")
    # The simulator cannot lock pages, so balancing would move unbound ones.
    server.run("sysctl -q kernel.numa_balancing=0" if refuse else "fill_cache 1")
    arguments = f"--on gpu0 --kernel memcpy --from cpu --backend {backend} --size 24M --samples 1"
    (row,) = server.rows(
        arguments, "numactl --cpunodebind=0" * (not refuse), refuse, "polystream-sim"
    )
    server.run("empty_cache; umount /sys/bus/pci/devices")
    assert row["seen"][0]["arrays"] == [[[1, 6144]]]
    assert (row["memory_nodes"], "misplaced" in findings(row)) == ("numa1", False)


def test_each_rank_has_its_arrays_on_its_own_socket(server):
    server.run("fill_cache 1")
    rows = server.rows(f"{BRIEF} --on cpu --kernel copy --size 16M", program=RANK_A_SOCKET)
    server.run("empty_cache")
    assert [row["memory_nodes"] for row in rows[:2]] == ["numa0", "numa1"]
    for row, process in zip(rows, sorted(rows[0]["seen"], key=lambda process: process["cpus"])):
        assert check_case(server, [row], process, None, {0, 1}) == [0]


def test_a_rank_in_the_other_sockets_memory_is_not_compared(server):
    arguments = f"{BRIEF} --preset health --on cpu --memory numa0 --kernel copy --size 33M"
    rows = server.rows(f"{arguments} --stride 64", program=RANK_A_SOCKET, statuses=(0, 5))
    jobs = [row for row in rows if row["scope"] == "job"]
    assert [(row["status"], row["memory_nodes"]) for row in jobs] == [("ok", "numa0")] * 2
    parts = [row for row in rows if row["scope"] == "part"]
    assert parts[0]["on"] == "numa0"
    # A busy host makes a part unknown. Otherwise, no standard may have applied.
    assert all(row["verdict"] == "unknown" or "unchecked" in findings(row) for row in parts)


def test_ranks_that_share_a_node_can_bind_most_of_it(server):
    server.run("fill_cache 1")
    arguments = f"{BRIEF} --on cpu --kernel hexad --stride 4K --size 20M"
    rows = server.rows(arguments, "confined cpuset.cpus=2-3 --", program=RANK_A_SOCKET)
    server.run("empty_cache")
    assert [row["memory_nodes"] for row in rows[:2]] == ["numa1", "numa1"]
