"""Slots, NVLinks and lost cards in simulation: a fault is named, and an oddity is not a fault."""

import os

import pytest
from gpu_checks import BRIEFLY
from simulated import HOST_GBPS, LARGE, MEMORY_GBPS, PEER_GBPS, column, counted, machine

READ = ("--kernel", "read", "--variant", "tile-256")
TINY = (*READ, "--size", "4K", "--samples", 1)
DEVICE = "sys/bus/pci/devices/0000:e1:00.0"
TWO_NODES = {"HWLOC_SYNTHETIC": "pack:2 [numa(memory=1GB)] core:1 pu:1"}


def sysroot(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")
    return {"POLYSTREAM_SYSROOT": root}


def slot(root, gigatransfers, width, vendor="0x8086"):
    """gpu0 under a port, linked as in sysfs."""
    port = root / "sys/devices/pci0000:e0/0000:e0:01.0"
    (port / "0000:e1:00.0").mkdir(parents=True)
    (root / DEVICE).parent.mkdir(parents=True)
    (root / DEVICE).symlink_to(port / "0000:e1:00.0")
    speed = f"{gigatransfers} GT/s PCIe"
    files = {"max_link_speed": speed, "max_link_width": width, "vendor": vendor}
    return sysroot(root, {port / name: text for name, text in files.items()})


def link_findings(row):
    return [
        code for code in ("narrow-link", "slow-link", "nvlinks-down") if code in row["findings"]
    ]


@pytest.mark.parametrize(
    ("card", "port", "findings", "peak"),
    [
        ({"CARD_WIDTH": 16}, (16.0, 8), [], 15.75),
        ({"CARD_GEN": 5}, (16.0, 16), [], 15.75),
        ({"CARD_WIDTH": 16}, (16.0, 16), ["narrow-link"], 31.5),
        ({"CARD_GEN": 5}, (32.0, 16), ["slow-link"], 31.5),
        ({"NVML": "narrowed"}, None, ["narrow-link"], 31.5),
        ({}, (2.5, 1), [], 15.75),
        ({}, ("Unknown", 255), [], 15.75),
        ({"CARD_GEN": 5}, (16.0, 32, "0x1b36"), [], 31.5),
        ({"CARD_WIDTH": 16}, (32.0, 32, "0x1b36"), [], 15.75),
    ],
)
def test_a_link_is_held_to_what_both_ends_allow(sim, tmp_path, card, port, findings, peak):
    env = slot(tmp_path, *port) if port else sysroot(tmp_path, {})
    case = ("--on", "gpu0", "--from", "cpu", *READ, "--size", LARGE, "--samples", 1)
    (row,) = machine(sim, PCIE_GEN=4, PCIE_WIDTH=8, **card).rows(*case, env=env)
    assert link_findings(row) == findings
    assert float(row["peak_gbps"]) == pytest.approx(peak, rel=0.001)


def behind_switches(root, bridges, card=None):
    """gpu0 under bridges from the root port down, each with (current, max) as (GT/s, lanes)."""
    folder, files = root / "sys/devices/pci0000:d0", {}
    files[folder / "pci_bus/0000:d0"] = ""
    for bus, links in enumerate(bridges):
        folder /= f"0000:d{bus}:00.0"
        files[folder / "vendor"] = "0x8086"
        for which, (speed, width) in zip(("current", "max"), links, strict=True):
            files[folder / f"{which}_link_speed"] = f"{speed} GT/s PCIe"
            files[folder / f"{which}_link_width"] = width
    folder /= "0000:e1:00.0"
    files |= {folder / name: text for name, text in {"numa_node": -1, **(card or {})}.items()}
    (root / DEVICE).parent.mkdir(parents=True)
    (root / DEVICE).symlink_to(folder)
    return sysroot(root, files)


FULL, HALF, SLOW, TUNNEL = (16.0, 16), (16.0, 8), (2.5, 16), (2.5, 4)
GOOD = (FULL, FULL)


@pytest.mark.parametrize(
    ("bridges", "card", "findings", "peak"),
    [
        ([GOOD, GOOD, GOOD], None, [], "31.504"),
        ([(HALF, FULL), (HALF, FULL), GOOD], None, ["narrow-link"], "31.504"),
        ([(SLOW, FULL), (SLOW, FULL), GOOD], None, ["slow-link"], "31.504"),
        ([(HALF, FULL), (HALF, FULL), GOOD, GOOD, GOOD], None, ["narrow-link"], "31.504"),
        ([(HALF, HALF), (HALF, FULL), GOOD], None, [], "15.752"),
        ([(TUNNEL, TUNNEL), (TUNNEL, FULL), GOOD], None, [], ""),
        ([(HALF, FULL), (HALF, FULL), GOOD], {"removable": "removable"}, [], ""),
        ([(HALF, FULL), (HALF, FULL), GOOD], {"removable": "fixed"}, ["narrow-link"], "31.504"),
    ],
)
def test_every_hop_up_to_the_root_port_counts(sim, tmp_path, bridges, card, findings, peak):
    case = ("--on", "gpu0", "--from", "cpu", *READ, "--size", LARGE, "--samples", 1)
    env = behind_switches(tmp_path, bridges, card)
    (row,) = machine(sim, PCIE_GEN=4, PCIE_WIDTH=16).rows(*case, env=env)
    assert (link_findings(row), row["peak_gbps"]) == (findings, peak)


def test_a_card_on_a_root_bus_is_in_a_virtual_machine(sim, tmp_path):
    env = behind_switches(tmp_path, [])
    (row,) = machine(sim, PCIE_WIDTH=8, CARD_WIDTH=16).rows("--on", "gpu0", *TINY, env=env)
    assert (link_findings(row), row["pcie_width"]) == ([], "8")


@pytest.mark.parametrize("feature", ["integrated", "host-page-tables"])
def test_a_pcie_link_that_carries_no_data_is_not_judged(sim, feature):
    (row,) = machine(sim, FEATURES=feature, CARD_WIDTH=16).rows("--on", "gpu0", *TINY)
    assert (link_findings(row), row["pcie_width"]) == ([], "")


ONE_SHORT = {"NVLINKS_DOWN": 2, "NVLINKS_DOWN_GPU": 1}
ALL_DOWN = {"NVLINKS_DOWN": 4, "NVLINKS_DOWN_GPU": 1}
BRIDGED = {"NVLINK": "direct", "PEERS": "0-1,2-3"}


@pytest.mark.parametrize(
    ("settings", "faulty"),
    [
        ({}, []),
        (ONE_SHORT, ["gpu1"]),
        (ALL_DOWN, ["gpu1"]),
        ({**ONE_SHORT, "NVML": "unknown-far-end"}, ["gpu1"]),
        ({**ONE_SHORT, "NVML": "other-model", "NVML_GPU": 1}, []),
        ({"NVML": "mig-mode", "NVML_GPU": 1}, []),
        ({"NVML": "unsupported", "NVML_GPU": 1}, []),
        (BRIDGED, []),
        ({**BRIDGED, **ONE_SHORT}, ["gpu0", "gpu1"]),
        ({"NVLINK": "direct", "PEERS": "0-1"}, []),
        ({"GPUS": 1, "NVML": "unknown-far-end"}, []),
    ],
)
def test_fewer_nvlinks_than_others_of_the_model(sim, settings, faulty):
    rows = machine(sim, NVLINK_COUNT=4, **settings).rows("--on", "each-gpu", *TINY)
    assert [row["on"] for row in rows if link_findings(row)] == faulty


def pci_device(address, kind):
    folder = f"sys/bus/pci/devices/{address}"
    return {f"{folder}/vendor": "0x10de", f"{folder}/class": kind}


@pytest.mark.parametrize(
    ("settings", "has_switch", "findings"),
    [
        ({"NVLINKS_DOWN": 1}, True, "nvlinks-down"),
        ({"NVLINKS_DOWN": 1, "GPUS": 1}, True, "nvlinks-down"),
        ({"NVLINKS_DOWN": 1}, False, "no-nvlinks"),
        ({"NVLINKS_DOWN": 1, "NVML": "confidential"}, True, "no-nvlinks"),
        ({"NVML": "mig-mode"}, True, "no-nvlinks"),
        ({"NVML": "nvlinks-asleep"}, True, ""),
        ({"NVLINK": "none"}, True, ""),
    ],
)
def test_no_nvlink_up_is_a_fault_only_beside_a_switch(
    sim, tmp_path, settings, has_switch, findings
):
    env = sysroot(tmp_path, pci_device("0000:d0:00.0", "0x068000") if has_switch else {})
    (row,) = machine(sim, **settings).rows("--on", "gpu0", *TINY, env=env)
    assert row["findings"].split() == ["in-cache", *findings.split()]


def test_nvlinks_are_held_against_hidden_gpus_too(sim):
    program = machine(sim, NVLINK_COUNT=4, **ONE_SHORT)
    (row,) = program.rows("--on", "gpu0", *TINY, env={"CUDA_VISIBLE_DEVICES": 1})
    assert "2 NVLinks up where another of the same model has 4" in row["notes"]


@pytest.mark.parametrize(
    ("settings", "speed", "peak"),
    [
        ({}, PEER_GBPS, "100"),
        ({"NVLINK_COUNT": 36, "CAPABILITY": "10.0"}, PEER_GBPS, "1800"),
        ({"NVLINK_VERSION": 0}, PEER_GBPS, ""),
        ({"NVLINK_VERSION": 0, "NVLINK": "direct"}, PEER_GBPS, ""),
        ({"PEER_FACTORS": "1,0.5,1,1"}, PEER_GBPS / 2, "100"),
        ({"SLOW_PAIRS": "0-1"}, PEER_GBPS / 2, "100"),
        (ONE_SHORT, PEER_GBPS / 2, "50"),
        (ALL_DOWN, HOST_GBPS, "0.25"),
        ({"NVML": "unknown-far-end"}, PEER_GBPS, ""),
        ({"NVML": "unknown-far-end", "NVLINK": "direct"}, PEER_GBPS, ""),
    ],
)
def test_a_peers_peak_is_that_of_the_links_that_are_known_to_be_up(sim, settings, speed, peak):
    case = ("--on", "gpu0", "--from", "gpu1", *READ, "--size", LARGE, *BRIEFLY)
    (row,) = machine(sim, **{"NVLINK_COUNT": 4, "NVLINK_VERSION": 6, **settings}).rows(*case)
    assert (float(row["link_gbps"]), row["peak_gbps"]) == (pytest.approx(speed, rel=0.01), peak)


def driver_files(root, gpus, devices):
    files = {f"dev/nvidia{n}": "" for n in devices}
    for n in range(gpus):
        files[f"proc/driver/nvidia/gpus/0000:e{n + 1}:00.0/information"] = f"Device Minor: \t {n}"
    return sysroot(root, files)


@pytest.mark.parametrize("peers", ["0-1,2-3", "0-1,1-2,2-3,3-0"])
def test_a_lost_gpu_is_not_blamed_on_its_partners(sim, tmp_path, peers):
    program = machine(sim, LOST_GPU=1, NVLINK="direct", PEERS=peers)
    result = program("--on", "each-gpu", *TINY, "--csv", env=driver_files(tmp_path, 4, range(4)))
    rows = [row for row in result.rows if row["status"] == "ok"]
    assert column(rows, "pci_address") == [f"0000:e{n}:00.0" for n in (1, 3, 4)]
    assert not any(map(link_findings, rows))


def test_a_lost_gpu_excuses_only_links_that_could_lead_to_it(sim, tmp_path):
    bridges = {"NVLINK": "direct", "PEERS": "0-1,2-3,4-5", "NVLINK_COUNT": 18}
    program = machine(sim, GPUS=6, LOST_GPU=5, NVLINKS_DOWN="0,0,6,0,0,0", **bridges)
    result = program("--on", "each-gpu", *TINY, "--csv", env=driver_files(tmp_path, 6, range(6)))
    assert [row["on"] for row in result.rows if link_findings(row)] == ["gpu2", "gpu3"]


@pytest.mark.parametrize(("devices", "status"), [([0], 3), ([], 0)])
def test_the_only_gpu_is_lost_unless_its_device_file_is_withheld(sim, tmp_path, devices, status):
    env = driver_files(tmp_path, 1, devices)
    case = ("--kernel", "read", "--size", "4K", "--samples", 1, "--min-gbps", 1e-6)
    assert machine(sim, GPUS=1, LOST_GPU=0)(*case, env=env).status == status


@pytest.mark.parametrize("settings", [{"GPUS": 3}, {"START": "no-device"}, {"START": "no-driver"}])
def test_a_card_that_no_driver_has_taken_is_missed_by_its_address(sim, tmp_path, settings):
    env = sysroot(tmp_path, pci_device("0000:e4:00.0", "0x030200"))
    rows = machine(sim, **settings).rows(*TINY, "--min-gbps", 1e-6, env=env, status=3)
    assert "0000:e4:00.0" in [row["pci_address"] for row in rows if row["status"] == "skipped"]


def test_a_gpu_on_a_node_without_cores_is_near_the_nearest_with_some(sim, tmp_path):
    nodes = "sys/devices/system/node/node"
    files = {f"{nodes}0/cpulist": 0, f"{nodes}1/cpulist": 1, f"{nodes}4/cpulist": ""}
    files |= {f"{nodes}4/distance": "120 80 10", f"{DEVICE}/numa_node": 4}
    result = machine(sim, GPUS=1)("--list", env={**TWO_NODES, **sysroot(tmp_path, files)})
    assert "numa1" in result.stdout.split("gpu0", 1)[1]


@pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs CPUs 0 and 1")
@pytest.mark.parametrize("node", [0, 1])
def test_a_pageable_copy_is_fed_from_the_cores_near_its_memory(sim, tmp_path, node):
    env = {**TWO_NODES, "HWLOC_THISSYSTEM": 1, **sysroot(tmp_path, {f"{DEVICE}/numa_node": node})}
    program = type(sim)(sim.path, {**machine(sim).env, **env})
    case = ("--backend", "host", "--kernel", "memcpy", "--from", "cpu", "--to", "gpu0")
    _, counters = counted(program, *case, "--size", "32K", *BRIEFLY)
    assert counters["pageable_copy_cpus"] == 1 << node


def test_mig_may_refuse_to_reset_l2(sim):
    case = ("--on", "gpu0", "--kernel", "read", "--size", "512K", *BRIEFLY)
    rows, counters = counted(machine(sim, FEATURES="mig", L2="8K"), *case)
    assert (rows[0]["status"], counters["keep_loads"] > 0) == ("ok", True)


def test_a_gpu_can_slow_down_part_way(sim):
    program = machine(sim, SLOW_GPU=0, SLOW_FROM_S=0.15)
    (row,) = program.rows("--on", "gpu0", *READ, "--size", LARGE, "--samples", 20)
    rates = [float(row[name]) for name in ("gbps_best", "gbps_worst")]
    assert rates == pytest.approx([MEMORY_GBPS, MEMORY_GBPS / 2], rel=0.01)


def test_slow_samples_are_counted_on_through_a_second_poisoning(sim):
    case = ("--on", "gpu0", "--kernel", "write,copy", "--variant", "tile-256", "--size", LARGE)
    program = machine(sim, FAULT="slow-samples", FAULT_FROM=3)
    first, second = program.rows(*case, *BRIEFLY)
    assert float(first["gbps_worst"]) == pytest.approx(MEMORY_GBPS, rel=0.01)
    assert float(second["gbps_best"]) == pytest.approx(MEMORY_GBPS / 2, rel=0.01)
