"""Surveys of simulated machines, in pictures, comparisons and fleets."""

import csv

import pytest
from report_pictures import layout_faults, pictures_of, words_of
from report_samples import parsed
from steady import ONE_CHANNEL_EMPTY, steady_machine


@pytest.fixture
def survey(program, tmp_path):
    def run(name, **machine):
        env = steady_machine(tmp_path / "root", **machine)
        program("polystream-steady")("--preset", "survey", "-o", tmp_path / name, env=env)
        return tmp_path / name

    return run


def test_each_section_has_a_picture(survey):
    pictures = pictures_of(survey("a.csv", sockets=2, gpus=2))
    assert {name for name in pictures if "gpu1" not in name} == {
        *("kernels-cpu", "levels-cpu", "latency-levels-cpu", "latency-load-cpu", "latency"),
        *("kernels-gpu0", "levels-gpu0", "latency-levels-gpu0", "links"),
        *("matrix-numa-read", "matrix-numa-latency", "matrix-peer-memcpy"),
    }
    pairs = pictures["latency"].points[["kernel", "value", "repeats"]].to_numpy().tolist()
    assert pairs == [["core-to-core, same L3", 30, 8], ["core-to-core, other socket", 140, 8]]
    assert layout_faults(pictures["latency"]) == []


def test_machines_with_other_cores_are_compared_by_distance(survey, report):
    files = survey("a.csv", gpus=0), survey("b.csv", gpus=0, sockets=2)
    rows = parsed(report("compare", *files, "--format", "csv").out)
    pairs = [row["verdict"] for row in rows if "core-to-core" in row["case"]]
    assert pairs == ["same", "only in new"]
    assert [row["case"] for row in rows if "in-cache" in row["notes"]] == []


def test_empty_channels_mark_the_bars_of_the_memory_and_not_of_the_caches(survey):
    picture = pictures_of(survey("a.csv", gpus=0, files=ONE_CHANNEL_EMPTY))["latency-levels-cpu"]
    assert [word for word in words_of(picture) if "channels" in word] == ["100.0 empty-channels"]


def test_one_slower_pair_of_cores_fails_no_node(survey, report, tmp_path):
    rows = parsed(survey("a.csv", gpus=0).read_text())
    other = [row | {"host": "node2"} for row in rows]
    next(row for row in other if row["distance"])["latency_ns"] = "45"
    with open(tmp_path / "b.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(other)
    assert report("outliers", tmp_path / "a.csv", tmp_path / "b.csv").status == 0


def test_a_cpu_and_its_numa_node_count_as_one_processor(program, tmp_path):
    for name in "ab":
        env = steady_machine(tmp_path / "root", gpus=0, env={"SLURMD_NODENAME": name})
        program("polystream-steady")("--preset", "health", "-o", tmp_path / f"{name}.csv", env=env)
    picture = pictures_of(tmp_path / "a.csv", tmp_path / "b.csv")["hosts-simulated-cpu"]
    assert "2 processors on 2 hosts" in " ".join(words_of(picture))
