"""Presets on a machine with no GPU."""

import pytest
from cpu_runs import GIB, KIB, column, planned, planned_bytes, synthetic, sysroot

SMALL = ("--size", "16K", "--samples", "2")
TWO_NODES = synthetic("package:2 [numa(memory=8GB)] core:3 pu:1")


def test_quick(polystream):
    rows = polystream.rows("--preset", "quick", "--size", "16K", "--threads", "1")
    assert column(rows, "kernel", "samples") == [
        (k, "5") for k in ("read", "write", "copy", "triad")
    ]


@pytest.mark.parametrize("preset, kernel", [("cache", "read"), ("latency", "latency")])
def test_sweeps_double_from_4_kib_to_1_gib(polystream, tmp_path, preset, kernel):
    lines = planned(polystream, "--preset", preset, env=sysroot(tmp_path))
    sizes = [planned_bytes(line)[0] for line in lines]
    assert (sizes, sizes[-1]) == ([4 * KIB << power for power in range(19)], GIB)
    assert column(polystream.rows("--preset", preset, *SMALL), "kernel") == [kernel]


def test_threads_ends_at_all_cores(polystream):
    rows = polystream.rows("--preset", "threads", "--kernel", "copy", *SMALL, env=TWO_NODES)
    assert column(rows, "kernel", "threads") == [("copy", count) for count in "12346"]


def test_numa_covers_every_pair(polystream):
    rows = polystream.rows("--preset", "numa", *SMALL, env=TWO_NODES)
    assert len(rows) == len(set(column(rows, "kernel", "on", "from"))) == 8


@pytest.mark.parametrize(
    "typed", [("--size", "L1,L2"), ("--size", "16K"), ("--on", "cpu", "--memory", "cpu")]
)
def test_a_list_that_makes_a_presets_sets_overlap_measures_nothing_twice(polystream, typed):
    lines = planned(polystream, "--preset", "levels", *typed)
    cases = [line.split(maxsplit=1)[1] for line in lines]
    assert len(cases) == len(set(cases)) >= 4
