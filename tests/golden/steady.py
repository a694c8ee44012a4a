"""Machines for polystream-steady, whose output is the same anywhere. See README.md."""

MIB = 2**20
CORES = "l3:1(size=256KiB) l2:4(size=16KiB) l1d:1(size=4KiB) core:1 pu:1"
# Speeds of today's hardware give figures of the usual width. The memory is tiny, since the
# simulator moves every byte.
GPUS = {
    "MEMORY": "2M", "L2": "16K", "MEMORY_GBPS": 4000, "PEAK_GBPS": 4800, "HOST_GBPS": 50,
    "PEER_GBPS": 400, "PCIE_GEN": 5, "PCIE_WIDTH": 16, "NVLINK_COUNT": 18, "NVLINK_VERSION": 6,
    "PASS_US": 0.001, "LAUNCH_US": 0.001, "FULL_LOAD_FACTOR": 2,
}  # fmt: skip


def modules(*filled, mts=5600, rated=5600):
    """udev's record of a board with one slot on each channel, as `files`."""
    kind = "DDR5" if mts > 3200 else "DDR4"
    module = f"SIZE=1073741824 TYPE={kind} FORM_FACTOR=DIMM DATA_WIDTH=64"
    speeds = f"CONFIGURED_SPEED_MTS={mts} SPEED_MTS={rated}"
    lines = [
        f"E:MEMORY_DEVICE_{slot}_{field}"
        for slot, is_filled in enumerate(filled)
        for field in (
            "LOCATOR=DIMM 0",
            f"BANK_LOCATOR=P0 CHANNEL {'ABCD'[slot]}",
            *(f"{module} {speeds}".split() if is_filled else ["PRESENT=0"]),
        )
    ]
    return {"run/udev/data/+dmi:id": "\n".join(lines)}


ONE_CHANNEL_EMPTY = modules(False, True)


def steady_machine(folder, sockets=1, gpus=1, topology=None, files=None, env=None, **settings):
    """The environment of a machine. `settings` are the simulator's, without SIM_."""
    meminfo = "MemTotal: 65536 kB\nMemAvailable: 57344 kB"
    for name, text in {"proc/meminfo": meminfo, **(files or {})}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{text}\n")
    return {
        "POLYSTREAM_SYSROOT": folder,
        "HWLOC_SYNTHETIC": topology or f"pack:{sockets} [numa(memory=1GB)] {CORES}",
        "OMP_WAIT_POLICY": "passive",
        **{f"SIM_{name}": value for name, value in {**GPUS, "GPUS": gpus, **settings}.items()},
        **(env or {}),
    }


def fits_the_screen(table):
    """Scripts read the last line of a verdict, so that alone is never broken."""
    *lines, last = table.splitlines()
    is_verdict = last.startswith(("HEALTHY", "UNHEALTHY", "UNKNOWN", "PASSED", "FAILED"))
    return max(map(len, lines if is_verdict else [*lines, last])) <= 80
