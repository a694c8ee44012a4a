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
        ({"CARD_GEN": 5}, (16.0, 32, "0x1b36"), ["slow-link"], 31.5),
    ],
)
def test_a_link_is_held_to_what_both_ends_allow(sim, tmp_path, card, port, findings, peak):
    env = slot(tmp_path, *port) if port else sysroot(tmp_path, {})
    case = ("--on", "gpu0", "--from", "cpu", *READ, "--size", LARGE, "--samples", 1)
    (row,) = machine(sim, PCIE_GEN=4, PCIE_WIDTH=8, **card).rows(*case, env=env)
    assert link_findings(row) == findings
    assert float(row["peak_gbps"]) == pytest.approx(peak, rel=0.001)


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
def test_fewer_nvlinks_than_like_gpus(sim, settings, faulty):
    rows = machine(sim, NVLINK_COUNT=4, **settings).rows("--on", "each-gpu", *TINY)
    assert [row["on"] for row in rows if link_findings(row)] == faulty


def test_nvlinks_are_held_against_hidden_gpus_too(sim):
    program = machine(sim, NVLINK_COUNT=4, **ONE_SHORT)
    (row,) = program.rows("--on", "gpu0", *TINY, env={"CUDA_VISIBLE_DEVICES": 1})
    assert "2 NVLinks up, and another of the same model has 4" in row["notes"]


@pytest.mark.parametrize(
    ("settings", "speed", "peak"),
    [
        ({}, PEER_GBPS, "100"),
        (ONE_SHORT, PEER_GBPS / 2, "50"),
        (ALL_DOWN, HOST_GBPS, "0.25"),
        ({"NVML": "unknown-far-end"}, PEER_GBPS, ""),
        ({"NVML": "unknown-far-end", "NVLINK": "direct"}, PEER_GBPS, ""),
    ],
)
def test_a_peers_peak_is_that_of_the_links_that_are_known_to_be_up(sim, settings, speed, peak):
    case = ("--on", "gpu0", "--from", "gpu1", *READ, "--size", LARGE, *BRIEFLY)
    (row,) = machine(sim, NVLINK_COUNT=4, **settings).rows(*case)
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


@pytest.mark.parametrize(("devices", "status"), [([0], 3), ([], 0)])
def test_the_only_gpu_is_lost_unless_its_device_file_is_withheld(sim, tmp_path, devices, status):
    env = driver_files(tmp_path, 1, devices)
    assert machine(sim, GPUS=1, LOST_GPU=0)(*TINY, "--min-gbps", 1e-6, env=env).status == status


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
