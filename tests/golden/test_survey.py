"""What --preset survey concludes. Its screens, and their lengths, are in test_golden.py.

Four simulated cores read at 40 GB/s, and a simulated GPU at 4000 of its 4800."""

import csv
import re
from pathlib import Path

import pytest
from steady import CORES, ONE_CHANNEL_EMPTY, fits_the_screen, modules

ROOT = Path(__file__).parents[2]
HOST = "The host's memory reads at"
UNKNOWN = "Whether that is normal cannot be said:"
GUEST = {"proc/cpuinfo": "flags : fpu hypervisor"}
FULL = modules(True, True, mts=3200, rated=3200)  # 51.2 GB/s
NORMAL_GPU = "reads at 83% of its peak, which is normal."


def conclusions(result):
    assert fits_the_screen(result.stdout)
    return result.stdout.split("\n\n")[-2].replace("\n", " ")


@pytest.mark.parametrize(
    "typed, files, said",
    [
        ("", FULL, f"{HOST} 78% of its peak, which is normal."),
        (
            "",
            ONE_CHANNEL_EMPTY,
            (
                f"{HOST} 89% of its peak, which is normal only for the 1 channel in use."
                " 1 of 2 memory channels is empty. With every channel filled, the peak at this"
                " speed would be 89.6 GB/s and not 44.8."
            ),
        ),
        (
            "",
            modules(True),
            f"{HOST} 89% of its peak, which is normal only for the 1 channel in use.",
        ),
        (
            "",
            modules(True, True, mts=3200, rated=3600),
            (
                f"{HOST} 78% of its peak, which is normal. The memory runs at 3200 MT/s, under its"
                " rated speed of 3600."
            ),
        ),
        (
            "",
            modules(True, True),
            (
                f"{HOST} 44% of its peak, which is low. Normal is 70% or more;"
                " --preset threads shows whether the cores are too few to fill the channels."
            ),
        ),
        (
            "",
            {},
            (
                f"{HOST} 40.00 GB/s. {UNKNOWN} no peak is known for it."
                " The peak cannot be detected: udev has no record of the memory modules."
            ),
        ),
        *(
            (
                typed,
                {**FULL, **GUEST},
                (
                    f"{HOST} 40.00 GB/s. {UNKNOWN} this is a virtual machine, which cannot see the"
                    " modules or who shares them."
                ),
            )
            for typed in ("", "--peak-gbps 400")
        ),
        ("--threads 2", FULL, f"{HOST} 24.00 GB/s. {UNKNOWN} only 2 of the machine's 4 cores ran."),
        (
            "--peak-gbps 20",
            FULL,
            f"{HOST} 40.00 GB/s. {UNKNOWN} the rate is above the hardware's stated peak.",
        ),
        (
            "--pages normal",
            modules(True, True),
            f"{HOST} 40.00 GB/s. {UNKNOWN} --pages may have slowed it.",
        ),
        (
            "--size 128K",
            FULL,
            (
                f"{HOST} 120.0 GB/s. {UNKNOWN} part of the data stays in the cache, which is faster"
                " than memory."
            ),
        ),
    ],
)
def test_the_hosts_memory(steady, typed, files, said):
    result = steady(f"--preset survey {typed}", gpus=0, files=files)
    assert (conclusions(result), result.status) == (said, 0)


def test_normal_starts_where_the_guide_says(steady):
    guide = (ROOT / "docs/guide.md").read_text()
    least = int(re.search(r"(\d+)% of (the|its) peak or more", guide)[1])
    for percent, word in [(least + 0.1, "normal"), (least - 0.1, "low")]:
        result = steady(f"--preset survey --peak-gbps {4000 / percent}", gpus=0)
        assert f"{int(percent)}% of its peak, which is {word}." in conclusions(result)


def test_other_work_excuses_only_a_low_rate(steady):
    said = conclusions(steady("--preset survey", gpus=2, NVML="other-process", SLOW_GPU=0))
    assert f"gpu0 reads at 2000.0 GB/s. {UNKNOWN} another process is using the GPU." in said
    assert f"gpu1 {NORMAL_GPU} But it is shared with another process." in said


@pytest.mark.parametrize(
    "machine, said, status",
    [
        ({}, f"Each of gpu0-2 {NORMAL_GPU}", 0),
        ({"SLOW_GPU": 2}, f"gpu0-1 {NORMAL_GPU} gpu2 reads at 41% of its peak, which is low.", 0),
        (
            {"SLOW_GPU": 2, "MEMORY_GBPS": 4700, "SLOW_FACTOR": 0.8},
            "gpu2 reads at 78% of its peak, which is 20% slower than the best of its kind here.",
            0,
        ),
        (
            {"NVML": "ecc-errors", "NVML_GPU": 2},
            f"gpu2 {NORMAL_GPU} But it has 2 uncorrected ECC errors.",
            0,
        ),
        ({"HOST_GBPS": 5}, f"{NORMAL_GPU} But it has a host link that is far under its peak.", 0),
        ({"BUSY_GPU": 2}, "the device is busy or unavailable.", 0),
        (
            {"FAULT": "nan", "FAULT_GPU": 2},
            "gpu2 could not be measured: wrong data: the sum is NaN or not a whole number.",
            1,
        ),
    ],
)
def test_a_gpu_that_differs_has_a_sentence_and_lines_of_its_own(steady, machine, said, status):
    result = steady("--preset survey --on each-gpu", gpus=3, **machine)
    assert conclusions(result).endswith(said)
    assert result.status == status
    differs = any(value == 2 for value in machine.values())
    lines = re.findall(r"^memory  +(gpu\d|the rest)? *[\dsf]", result.stdout, re.MULTILINE)
    assert lines == (["gpu2", "the rest"] if differs else [""])


def test_a_reading_that_a_signal_cut_short_is_not_called_low(steady):
    typed = "--preset survey --on gpu0 --kernel read --size auto --time 5"
    said = conclusions(steady(typed, gpus=1, env={"STEADY_SIGNAL_AT": 1.1}))
    assert f"gpu0 reads at 4000.0 GB/s. {UNKNOWN} a signal ended the case early." in said


def test_no_rate_is_normal_by_a_peak_that_another_has_disproved(steady):
    typed = "--preset survey --on cpu --kernel write,read --size auto --time 1 --peak-gbps 25"
    said = conclusions(steady(typed, gpus=0, env={"STEADY_HALVES_AT": 0.9}))
    assert f"{HOST} 20.00 GB/s. {UNKNOWN} another rate is above the stated peak," in said


def test_one_socket_does_not_stand_for_the_hosts_memory(steady):
    typed = "--preset survey --peak-gbps 100 --bind close --threads 4"
    said = conclusions(steady(typed, gpus=0, sockets=2))
    assert f"{HOST} 48.00 GB/s. {UNKNOWN} only 4 of the machine's 8 cores ran." in said


def test_a_slow_node_is_named_even_without_a_peak(steady):
    slow = {"STEADY_NODE_FACTORS": "1,0.5"}
    said = conclusions(steady("--preset survey", gpus=0, sockets=2, env=slow))
    assert "numa1 reads at 20.00 GB/s, which is 50% slower than the best of its kind here." in said
    assert "numa0" not in said


def test_a_node_without_cores_has_a_sentence(steady):
    topology = f"pack:1 [numa(memory=1GB)] [numa(memory=1GB)] {CORES}"
    said = conclusions(steady("--preset survey", gpus=0, topology=topology))
    assert f"numa1 reads at 25.00 GB/s. {UNKNOWN} no peak is known for HBM or CXL memory." in said


@pytest.mark.parametrize("on, runners", [("cpu", "cpu|numa|core"), ("gpu1", "gpu1")])
def test_on_picks_a_share_of_the_same_cases(steady, on, runners):
    def cases(typed):
        lines = steady(f"--preset survey --dry-run {typed}", gpus=2, sockets=2).stdout.splitlines()
        return [line.split()[1:6] for line in lines[1:]]

    assert cases(f"--on {on}") == [case for case in cases("") if re.match(runners, case[2])]


def test_the_rows_are_those_of_the_full_presets(steady, tmp_path):
    def rows(arguments):
        # Slow enough for the simulator to keep up with a GPU's load.
        steady(f"{arguments} -o rows.csv --force", sockets=2, gpus=2, MEMORY_GBPS=0.1)
        keys = "kernel backend on from to size random load load_percent array_bytes threads"
        saved = csv.DictReader((tmp_path / "rows.csv").read_text().splitlines())
        return {tuple(row[key] for key in keys.split()): row for row in saved}

    survey = rows("--preset survey")
    others = ["--on cpu", "--kernel core-to-core", "--preset numa --kernel read,latency"]
    others += ["--preset levels", "--preset loaded --on cpu", "--preset random", "--preset links"]
    assert set(survey) <= {key for arguments in others for key in rows(arguments)}
    in_memory = [row for row in survey.values() if row["size"] == "auto"]
    assert not [row for row in in_memory if "in-cache" in row["findings"]]
    assert {(row["scope"], row["status"]) for row in survey.values()} == {("job", "ok")}
    assert "managed" not in {row["backend"] for row in survey.values()}


def test_a_remark_stays_when_nothing_is_concluded(steady):
    machine = {"gpus": 2, "files": ONE_CHANNEL_EMPTY, "NVLINK": "direct", "NVLINKS_DOWN": 18}
    screen = " ".join(steady("--preset survey --kernel triad", **machine).stdout.split())
    assert "reads at" not in screen
    assert screen.count("has no NVLink up") == screen.count("memory channels is empty") == 1
