"""The host's peak, from made-up udev records to the listing, the rows, the JSON and the page."""

import re

import pytest
from cpu_runs import GIB, PASSIVE, column, sysroot
from nodes import packages, report

CHANNEL_GBPS = 25.6
SERIAL = "SN-0123ABCD"
SYSTEM = {
    "sys/class/dmi/id/bios_vendor": "Acme",
    "sys/class/dmi/id/bios_version": "2.7",
    "sys/class/dmi/id/product_serial": SERIAL,
    "proc/sys/kernel/osrelease": "6.1.0-made-up",
    "sys/devices/system/cpu/cpu0/cpufreq/scaling_governor": "powersave",
    "sys/kernel/mm/transparent_hugepage/enabled": "always [madvise] never",
}
# Far beyond the made-up caches. The stride keeps any real cache from outrunning these peaks.
READ = ("--kernel", "read", "--size", "8M", "--stride", 64, "--samples", 2)


def records(channels, mts):
    """udev's, for sockets with so many channels in use."""
    lines = []
    slots = [(socket, channel) for socket, used in enumerate(channels) for channel in range(used)]
    for slot, (socket, channel) in enumerate(slots):
        fields = {
            "LOCATOR": "DIMM 0",
            "BANK_LOCATOR": f"P{socket} CHANNEL {'ABCDEFGHIJKL'[channel]}",
            "SIZE": 2 * GIB,
            "TYPE": "DDR4",
            "FORM_FACTOR": "DIMM",
            "DATA_WIDTH": 64,
            "SPEED_MTS": 3200,
            "CONFIGURED_SPEED_MTS": mts,
            "SERIAL_NUMBER": SERIAL,
            "ASSET_TAG": SERIAL,
        }
        lines += [f"E:MEMORY_DEVICE_{slot}_{key}={value}" for key, value in fields.items()]
    return {"run/udev/data/+dmi:id": "\n".join(lines)}


@pytest.fixture
def server(polystream, program, tmp_path):
    """Two sockets with two cores a node. A verdict needs `steady` ones, which are never busy."""

    def make(channels=(12, 12), mts=3200, nodes=None, files=None, steady=False, **topology):
        nodes = nodes or [[2 * GIB * used] for used in channels]
        env = packages(tmp_path, *nodes, cores=2, **topology) | PASSIVE
        env |= sysroot(tmp_path, {**SYSTEM, **records(channels, mts), **(files or {})})
        return program("polystream-steady" if steady else "polystream", polystream.env | env)

    return make


def peaks(program, *arguments):
    """In channels. A rate is divided by the peak whenever there is one."""
    options = dict(zip(READ[::2], READ[1::2])) | dict(zip(arguments[::2], arguments[1::2]))
    rows = program.rows(*(word for option in options.items() for word in option))
    for row in (row for row in rows if row["peak_gbps"]):
        share = 100 * float(row["gbps"]) / float(row["peak_gbps"])
        assert float(row["peak_percent"]) == pytest.approx(share, rel=0.001)
    assert [bool(row["peak_gbps"]) for row in rows] == [bool(row["peak_percent"]) for row in rows]
    return [round(float(row["peak_gbps"] or 0) / CHANNEL_GBPS, 3) or None for row in rows]


def words(result):
    return " ".join(result.stdout.split())


def listing(program, *arguments):
    return words(program("--list", *arguments))


def test_the_listing_has_the_modules_and_each_peak(server):
    text = listing(server(mts=2400))
    assert (
        "24 x 2 GiB DDR4 at 2400 MT/s (rated 3200), on 24 of 24 channels, peak 460.8 GB/s" in text
    )
    assert text.count("peak 230.4 GB/s") == 2
    assert SERIAL not in text


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--on cpu", [24]),
        ("--on cpu --threads 3", [None]),
        ("--on each-numa", [12, 12]),
        ("--on all-numa", [12, 12, 24]),
        ("--on numa0 --threads 1", [None]),
        ("--on numa0 --memory numa1", [None]),
        ("--on cpu --memory numa0", [None]),
        ("--on cpu --bind none", [None]),
        ("--on cpu --threads 8", [None]),
        ("--on cpu --size 16K", [None]),
        ("--on cpu --kernel latency", [None]),
    ],
)
def test_a_peak_needs_all_the_cores_beside_the_memory(server, arguments, expected):
    assert peaks(server(), *arguments.split()) == expected


def test_cores_that_the_process_may_not_use_leave_their_socket_without_a_peak(server):
    assert peaks(server(allowed_cpus=0b0111), "--on", "cpu,each-numa") == [None, 12, None]


def test_unequal_sockets_have_peaks_of_their_own(server):
    assert peaks(server(channels=(12, 8)), "--on", "cpu,each-numa") == [20, 12, 8]


@pytest.mark.parametrize(
    ("channels", "nodes", "expected"),
    [
        ((12, 12), [[12, 12], [12, 12]], [24, 6, 6, 6, 6]),
        ((12, 12), [[16, 8], [12, 12]], [24, None, None, None, None]),
        ((11, 11), [[11, 11], [11, 11]], [22, None, None, None, None]),
    ],
)
def test_part_of_a_socket_has_a_peak_only_where_its_share_is_certain(
    server, channels, nodes, expected
):
    program = server(channels, nodes=[[size * GIB for size in socket] for socket in nodes])
    assert peaks(program, "--on", "cpu,each-numa") == expected


def test_a_guest_has_no_peak_unless_it_is_given(server):
    guest = server(files={"proc/cpuinfo": "flags : fpu hypervisor"})
    assert peaks(guest, "--on", "cpu") == [None]
    given = ("--peak-gbps", 40 * CHANNEL_GBPS)
    assert peaks(guest, "--on", "cpu,each-numa", *given) == [40, 20, 20]
    assert "peak 1024 GB/s" in listing(guest, *given)


def test_a_given_peak_is_not_split_between_unequal_sockets(server):
    given = ("--peak-gbps", 40 * CHANNEL_GBPS)
    assert peaks(server(channels=(12, 8)), "--on", "cpu,each-numa", *given) == [40, None, None]


def test_a_peak_that_was_outrun_is_not_shown_and_sets_no_floor(server):
    run = (*READ, "--on", "cpu,numa0", "--peak-gbps", 1e-6)
    rows = server().rows(*run)
    assert column(rows, "peak_gbps", "peak_percent") == [("", "")] * 2
    assert all("above-peak" in row["findings"] for row in rows)
    assert server(steady=True)(*run, "--min-peak", 50).status == 3


@pytest.mark.parametrize(("percent", "status"), [(1e-9, 0), (99, 4)])
def test_min_peak_judges_the_cpu(server, percent, status):
    row, *_ = server(steady=True).rows(*READ, "--on", "cpu", "--min-peak", percent, status=status)
    assert float(row["floor_gbps"]) == pytest.approx(24 * CHANNEL_GBPS * percent / 100)


def test_min_peak_does_not_pass_in_silence_on_memory_that_is_lacking(server):
    run = (*READ, "--on", "cpu", "--min-peak", 1e-9)
    text = records((12, 12), 3200)["run/udev/data/+dmi:id"]
    empty = {"run/udev/data/+dmi:id": f"{text}\nE:MEMORY_DEVICE_23_PRESENT=0"}
    result = server(files=empty, steady=True)(*run)
    assert (result.status, "1 of 24 memory channels is empty" in words(result)) == (0, True)
    unseen = {"proc/meminfo": f"MemTotal: {24 << 20} kB\nMemAvailable: {20 << 20} kB"}
    result = server(files=unseen, steady=True)(*run)
    assert (result.status, "only 24 GiB of the modules' 48 GiB" in words(result)) == (3, True)


def test_memory_bytes_is_that_of_the_memory_under_test(server, sim):
    rows = server(channels=(12, 8)).rows(*READ, "--on", "cpu", "--memory", "cpu,each-numa")
    assert [int(size) // GIB for size in column(rows, "memory_bytes")] == [40, 24, 16]
    (row,) = sim.rows("--on", "gpu0", "--kernel", "read", "--size", "4K", "--samples", 1)
    assert row["memory_bytes"] == str(64 << 20)


def test_the_json_and_the_page_say_what_a_vendor_asks_and_no_serial_number(server, tmp_path):
    results, page = tmp_path / "results.json", tmp_path / "page.html"
    program = server(mts=2400, steady=True)
    result = program(*READ, "--on", "cpu", "--format", "json")
    machine = result.json["machine"]
    facts = [machine[name] for name in ("bios", "kernel", "governor", "huge_pages", "peak_gbps")]
    assert facts == ["Acme 2.7", "6.1.0-made-up", "powersave", "madvise", 460.8]
    module = {"locator": "DIMM 0", "bytes": 2 * GIB, "type": "DDR4", "mts": 2400, "rated_mts": 3200}
    assert machine["dimms"] == [module] * 24
    results.write_text(result.stdout)
    assert report("html", "--check", results, "-o", page)[0] == 0
    text = page.read_text()
    for fact in (*facts[:4], "DDR4", "2400", "--kernel read"):
        assert fact in text
    assert SERIAL not in result.stdout + text


def test_the_page_names_the_node_that_lacks_a_module(server, tmp_path):
    files = []
    for name, channels in {"n1": (12, 12), "n2": (12, 11), "n3": (12, 12)}.items():
        files.append(tmp_path / f"{name}.csv")
        server(channels, steady=True)(
            *READ, "--on", "cpu", "--output", files[-1], env={"SLURMD_NODENAME": name}
        )
    page = tmp_path / "page.html"
    assert report("html", "--check", *files, "-o", page)[0] == 4
    assert re.findall(r"\bn\d\b", report("outliers", *files)[1]) == ["n2"]
    assert "588.8 GB/s, where similar nodes have 614.4" in page.read_text()
