"""Figures that would be untrue, judged against the hardware's peak or another run on it."""

import shutil
import subprocess

import gpu_checks as checks
import pytest
from gpu_checks import flags, rate

TRIAD = ("--on", "gpu0", "--kernel", "triad", "--samples", 9)


@pytest.fixture(scope="module")
def triad_alone(gpu):
    (row,) = gpu.rows(*TRIAD, "--variant", "tile-256")
    return rate(row)


def test_a_small_write_is_flagged_in_cache(gpu, cache_bytes):
    size = min(16 << 20, cache_bytes)
    (row,) = gpu.rows("--on", "gpu0", "--kernel", "write", "--size", size, "--samples", 3)
    assert "in-cache" in flags(row)
    assert row["peak_percent"] == ""


def test_a_wide_stride_cannot_hide_in_the_cache(gpu, cache_bytes):
    shape = ("--size", 20 * cache_bytes, "--stride", "4K")
    (row,) = gpu.rows("--on", "gpu0", "--kernel", "read", *shape, "--samples", 3)
    assert "in-cache" in flags(row)


def test_no_rate_is_above_the_peak(gpu, cache_bytes):
    sizes = ("--size", f"{4 * cache_bytes},auto", "--samples", 3)
    rows = gpu.rows("--on", "gpu0", "--kernel", "read,write,copy,triad,update,memcpy", *sizes)
    places = ("--on", "gpu0", "--from", "cpu", "--to", "gpu0", "--size", 4 * cache_bytes)
    rows += gpu.rows(*places, "--kernel", "read,write,memcpy", "--samples", 3)
    checks.assert_verified(rows)
    assert not any("in-cache" in flags(row) for row in rows)
    if not rows[0]["peak_gbps"]:
        pytest.skip("this GPU's pin rate is unknown")
    # Only a link that is not PCIe has no known rate.
    for row in (row for row in rows if row["pcie_gen"] or not row["link_gbps"]):
        assert rate(row) <= float(row["peak_gbps"]), row


def test_no_loads_are_merged_across_passes(gpu):
    """The sums would still be right. One SM's L1 delivers at most 128 bytes a clock."""
    shape = ("--variant", "loop-1024-g1", "--size", "16K,32K,48K,64K", "--type", "double,float")
    rows = gpu.rows("--on", "gpu0", "--kernel", "read,dot", *shape, "--samples", 3)
    if not rows[0]["sm_mhz"]:
        pytest.skip("needs NVML for the clock")
    clock_ghz = max(float(row["sm_mhz"]) for row in rows) / 1000
    assert max(rate(row) for row in rows) <= 1.02 * 128 * clock_ghz


def test_repeated_stores_all_reach_l2(gpu, cache_bytes):
    """L1 merges stores that follow each other to one address, which would triple the rate."""
    sizes = checks.listed(cache_bytes // share for share in (128, 64, 32, 4))
    *small, large = gpu.rows("--on", "gpu0", "--kernel", "write", "--size", sizes, "--samples", 3)
    assert max(rate(row) for row in small) <= 1.3 * rate(large)


def test_kept_lines_do_not_reach_the_next_case(gpu, triad_alone):
    kept, after = gpu(*TRIAD, "--variant", "tile-256-keep,tile-256", "--csv").rows
    if kept["status"] == "skipped":
        pytest.skip(kept["notes"])
    assert rate(after) == pytest.approx(triad_alone, rel=0.005)


def test_blocking_launches_give_a_true_figure(gpu, triad_alone):
    (row,) = gpu.rows(*TRIAD, "--variant", "tile-256", env={"CUDA_LAUNCH_BLOCKING": 1}, timeout=30)
    assert rate(row) == pytest.approx(triad_alone, rel=0.2)


def ask_nvidia_smi(uuid, fields):
    query = (f"--id={uuid}", f"--query-gpu={','.join(fields)}", "--format=csv,noheader,nounits")
    line = subprocess.run(["nvidia-smi", *query], capture_output=True, text=True, check=True).stdout
    answers = ("" if "N/A" in cell or "[" in cell else cell.strip() for cell in line.split(","))
    return dict(zip(fields, answers))


@pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="needs nvidia-smi")
def test_telemetry_agrees_with_nvidia_smi(gpu, survey):
    if survey[0]["uuid"].startswith("MIG"):
        pytest.skip("nvidia-smi describes the whole card")
    numbers = {
        "clocks.sm": ("sm_mhz", 0.15),
        "clocks.mem": ("memory_mhz", 0.01),
        "temperature.gpu": ("temperature_c", 0.2),
        "power.draw": ("power_w", 0.3),
        "pcie.link.gen.current": ("pcie_gen", 0),
        "pcie.link.width.current": ("pcie_width", 0),
        "ecc.errors.uncorrected.volatile.total": ("ecc_errors", 0),
    }
    fields = [*numbers, "driver_version", "pci.bus_id", "ecc.mode.current"]
    process = gpu.start("--on", "gpu0", "--kernel", "triad", "--time", 3, "--csv")
    readings = [ask_nvidia_smi(survey[0]["uuid"], fields)]
    while process.poll() is None and len(readings) < 1000:
        readings.append(ask_nvidia_smi(survey[0]["uuid"], fields))
    (row,) = gpu.finish(process).rows
    loaded = max(reversed(readings), key=lambda reading: float(reading["power.draw"] or 0))
    for field, (column, margin) in numbers.items():
        if loaded[field]:
            assert row[column], column
            assert float(row[column]) == pytest.approx(float(loaded[field]), rel=margin), column
    assert row["driver"] == loaded["driver_version"]
    assert loaded["pci.bus_id"].lower().endswith(row["pci_address"])
    assert row["ecc"] == {"Enabled": "on", "Disabled": "off", "": ""}[loaded["ecc.mode.current"]]


def test_a_short_case_has_the_power_of_a_long_one(gpu):
    case = ("--on", "gpu0", "--kernel", "triad", "--variant", "tile-256")
    (short,) = gpu.rows(*case, "--samples", 1)
    (long,) = gpu.rows(*case, "--time", 2)
    if not long["power_w"] or "throttled" in long["findings"]:
        pytest.skip("needs a GPU that reports its power and is not held down")
    assert float(short["power_w"]) == pytest.approx(float(long["power_w"]), rel=0.1)
