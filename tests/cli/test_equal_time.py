"""In the caches each thread makes its own number of passes, and each is still checked."""

import pytest
from cpu_runs import ARRAYS, BRIEF, column, synthetic

CORES = synthetic("pack:1 [numa(memory=4GB)] l3:1(size=64MiB) l2:3(size=1MiB) core:1 pu:1")
TEAM = (*BRIEF, "--threads", "3")


@pytest.mark.parametrize(
    "shape",
    [
        ("--elements", "9"),
        ("--elements", "100003", "--type", "float"),
        ("--elements", "400009", "--variant", "portable-normal-s3-p512"),
        ("--elements", "99999", "--random", "72"),
        ("--elements", "400009", "--stride", "24"),
    ],
)
def test_every_kernel_verifies(polystream, shape):
    rows = polystream.rows(*TEAM, "--kernel", "all,memcpy", *shape, env=CORES)
    assert column(rows, "status") == ["ok"] * (len(ARRAYS) + 1)
    assert not any("oversubscribed" in row["findings"] for row in rows)


def failures(faulty, fault, kernels):
    env = {"FAULT": fault, "FAULT_THREAD": 1, **CORES}
    rows = faulty.rows(*TEAM, "--size", "48K", "--kernel", kernels, env=env, status=1)
    assert set(column(rows, "status", "gbps")) == {("failed", "")}
    return column(rows, "notes")


@pytest.mark.parametrize("fault", ["drop-pass", "claim-pass"])
def test_one_thread_that_counts_a_pass_too_few_or_too_many_is_caught(faulty, fault):
    for note in failures(faulty, fault, "all"):
        assert " ran " in note and note.endswith(" passes")


def test_a_pass_that_one_thread_skips_and_still_claims_shows_in_the_data(faulty):
    for note in failures(faulty, "hide-dropped-pass", "read,dot,daxpy,nstream"):
        assert note.startswith("wrong data")


def test_one_idle_thread_leaves_its_share_unwritten(faulty):
    for note in failures(faulty, "idle", "write,copy,triad"):
        assert note == "wrong data: 2048 elements in z, the first at index 2048"
