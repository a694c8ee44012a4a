"""polystream-report on what polystream really writes. GPUs here are the simulator's."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from report_pictures import layout_faults, pictures_of, words_of
from report_samples import NAMES, parsed

from polystream_report.plots.sizes import ARRAYS
from polystream_report.reading.files import load
from polystream_report.schema import KERNELS

BRIEF = "--samples 3"


@pytest.fixture
def measure(tmp_path, built):
    def run(arguments, name="results.csv", program="polystream", **settings):
        path = tmp_path / name
        command = [built(program), *f"{arguments} {BRIEF}".split(), "--output", path]
        subprocess.run(command, env=os.environ | settings, capture_output=True, check=True)
        return path

    return run


def test_the_made_up_samples_have_the_real_columns(measure):
    header = measure("--on cpu --kernel read --size 64K").read_text().splitlines()[0]
    assert header.split(",")[: len(NAMES)] == NAMES


def test_both_programs_have_one_version(built, report):
    name, version = report("--version").out.split()
    printed = subprocess.check_output([built("polystream"), "--version"], text=True)
    assert (name, version) == ("polystream-report", printed.split()[1])


def test_each_kernel_has_the_arrays_that_pictures_assume(measure):
    rows = parsed(measure("--on cpu --kernel all,memcpy --size 64K").read_text())
    counted_twice = {"update": 1, "daxpy": 1, "nstream": 1}  # z is read and written
    arrays = {
        row["kernel"]: int(row["bytes"]) // int(row["array_bytes"])
        - counted_twice.get(row["kernel"], 0)
        for row in rows
    }
    assert arrays == {name: ARRAYS[name] for name in KERNELS if KERNELS[name]["unit"] != "ns"}


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ("--on cpu --size 1M", "kernels-cpu"),
        ("--on cpu --kernel read,triad --size 4K..4M:x4", "size-cpu"),
        ("--on cpu --kernel latency --size 4K..4M:x4", "latency-size-cpu"),
        ("--on cpu --kernel read --size 1M --random 8,64,512", "random-cpu"),
        ("--on cpu --kernel copy --size 1M --threads 1,2", "threads-cpu"),
        ("--on cpu --kernel read --size 1M --stride 8..512", "stride-cpu"),
    ],
)
def test_a_cpu_experiment_gets_its_picture(measure, arguments, name):
    pictures = pictures_of(measure(arguments))
    assert list(pictures) == [name]
    assert layout_faults(pictures[name]) == []


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ("--on gpu0", "kernels-gpu0"),
        ("--on gpu0 --kernel copy --blocks 1..8 --block-size 64,256", "blocks-gpu0"),
        ("--on gpu0 --kernel latency --load read --load-percent 0,100", "latency-load-gpu0"),
        ("--on each-gpu --kernel read --from each-gpu", "matrix-peer-read"),
        ("--on each-gpu --kernel copy --from each-peer", "matrix-peer-copy"),
        ("--kernel memcpy --backend device --from each-gpu --to each-gpu", "matrix-peer-memcpy"),
        ("--kernel memcpy --backend host,pinned --from cpu --to gpu0", "links"),
    ],
)
def test_a_gpu_experiment_gets_its_picture(measure, arguments, name):
    pictures = pictures_of(measure(f"{arguments} --size 512K", program="polystream-sim"))
    assert list(pictures) == [name]
    assert layout_faults(pictures[name]) == []


def test_a_pair_without_peer_access_is_a_skipped_cell(measure):
    arguments = "--on each-gpu --kernel read --from each-gpu --size 512K"
    path = measure(arguments, program="polystream-sim", SIM_PEERS="0-1,2-3")
    assert words_of(pictures_of(path)["matrix-peer-read"]).count("skipped") == 8


def test_csv_and_json_match_and_a_slowed_gpu_is_the_only_fall(measure, report):
    arguments = "--on each-gpu --kernel triad --size 512K"
    old = measure(arguments, "old.csv", "polystream-sim")
    new = measure(arguments, "new.json", "polystream-sim", SIM_SLOW_GPU="2", SIM_SLOW_FACTOR="0.9")
    outcome = report("compare", old, new, "--format", "csv")
    assert [row["verdict"] for row in parsed(outcome.out)] == ["same", "same", "slower", "same"]
    assert outcome.status == 4


def test_a_throttled_gpu_in_a_fleet_is_named_and_explained(measure, report, tmp_path):
    def node(name, **settings):
        scheduler = {"SLURM_JOB_ID": "1", "SLURMD_NODENAME": name}
        arguments = "--on each-gpu --kernel copy,triad --size 512K"
        measure(arguments, f"{name}.csv", "polystream-sim", **scheduler, **settings)

    node("n1")
    node("n2")
    assert report("outliers", tmp_path).status == 0
    node("n3", SIM_SLOW_GPU="1", SIM_SLOW_FACTOR="0.85", SIM_NVML="throttled", SIM_NVML_GPU="1")
    [found] = parsed(report("outliers", tmp_path, "--format", "csv").out)
    assert (found["machine"], found["on"], found["difference"]) == ("n3", "gpu1", "-15.0")
    assert "SM clock 900 MHz (usually 1500 MHz)" in found["why"]
    assert "n3 gpu1" in words_of(pictures_of(tmp_path)["hosts-simulated-gpu"])


@pytest.mark.parametrize("name", ["r.csv", "r.json"])
def test_a_label_arrives_as_it_was_typed(built, tmp_path, name):
    label = '=1+1, "it\'s"\nsecond line'
    arguments = f"--on cpu --kernel read --size 64K {BRIEF}".split()
    command = [built("polystream"), *arguments, "--label", label, "--output", tmp_path / name]
    subprocess.run(command, capture_output=True, check=True)
    assert load([tmp_path / name]).rows["label"].tolist() == [label]


def test_the_tour_leaves_out_what_cannot_run_and_prints_its_page(built, repository, tmp_path):
    small = tmp_path / "small"
    small.write_text(f'#!/bin/sh\nexec "{built("polystream")}" "$@" --size 1M {BRIEF}\n')
    small.chmod(0o755)
    tour = [repository / "scripts/report-tour.sh", small, tmp_path, sys.executable]
    no_gpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(
        [*tour, "quick", "links"], env=no_gpu, capture_output=True, text=True, check=True
    )
    page = Path(done.stdout.strip())
    assert "measured and verified" in page.read_text()
    assert sorted(path.stem for path in page.parent.glob("*.json")) == ["default", "quick"]
    rows = json.loads((page.parent / "default.json").read_text())["rows"]
    assert [row["backend"] for row in rows] == ["host"] * 9
