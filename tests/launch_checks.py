"""Checks of --launch, scattered copies and `bounce` for a real GPU and the simulated one."""

import itertools

import pytest
from gpu_checks import BRIEFLY, assert_verified, check_every_kernel, check_variants, listed

LAUNCHES = ("stream", "graph")
UP, DOWN = ("--from", "cpu", "--to", "gpu0"), ("--from", "gpu0", "--to", "cpu")
MEMCPY = ("--on", "gpu0", "--kernel", "memcpy")
DEPENDENT_FORMS = ("tile-96-pdl", "wide-256-pdl")


def check_every_kernel_launched(program, launch, sizes, *arguments):
    rows = check_every_kernel(program, sizes, "--on", "gpu0", "--launch", launch, *arguments)
    assert {row["launch"] for row in rows} == {launch}


def check_dependent_launches(program, launch, sizes):
    """An in-place kernel is wrong if a pass starts before the last one's stores have arrived."""
    way = ("--launch", launch, "--variant", "tile-256,tile-256-pdl", *BRIEFLY)
    _, probe = program("--on", "gpu0", "--kernel", "copy", "--size", "4K", *way, "--csv").rows
    if "CUDA 12.3" in probe["notes"] or "capability 9.0" in probe["notes"]:
        pytest.skip(probe["notes"])
    rows = check_variants(program, DEPENDENT_FORMS, sizes, "--launch", launch)
    assert all(int(row["passes"]) > 1 for row in rows)


def check_launched_copies(program, size):
    for places, count in ((), 2), (UP, 2), (DOWN, 2), ((*UP, "--both-ways"), 6):
        case = ("--on", "gpu0", "--kernel", "memcpy,copy", *places, "--size", size)
        rows = program.rows(*case, "--launch", listed(LAUNCHES), *BRIEFLY)
        assert_verified(rows)
        assert [row["launch"] for row in rows].count("graph") == count


def check_launches_beside_the_cpu(program, size):
    case = ("--on", "cpu+gpu0", "--kernel", "triad", "--size", size)
    rows = program.rows(*case, "--launch", listed(LAUNCHES), *BRIEFLY)
    assert_verified(rows)
    assert [row["launch"] for row in rows] == ["", "stream", "", "", "graph", ""]


def can_batch(program):
    case = (*MEMCPY, "--random", "4K", "--size", "8K", "--variant", "runtime,batch")
    batch = program(*case, *BRIEFLY, "--csv").rows[1]
    return "CUDA 12.8" not in batch["notes"]


def check_scattered_copies(program, granule, elements, *way):
    """Each piece is counted, the last of them short."""
    case = (*MEMCPY, "--random", granule, "--elements", elements, *way, *BRIEFLY)
    for places in (), UP, DOWN:
        (row,) = program.rows(*case, *places)
        assert_verified([row])
        assert (row["passes"], int(row["bytes"])) == ("1", 8 * elements * (1 if places else 2))
        pieces = float(row["accesses_per_second"]) * float(row["seconds"])
        assert pieces == pytest.approx(-(-8 * elements // granule), rel=1e-6)


def check_bounce(program, sizes, threads):
    case = (*MEMCPY, "--variant", "bounce", "--threads", listed(threads), *BRIEFLY)
    for places in UP, DOWN:
        rows = program.rows(*case, *places, "--elements", listed(sizes))
        assert_verified(rows)
        assert {(row["backend"], row["variant"]) for row in rows} == {("host", "bounce")}
        assert [(int(row["threads"]), int(row["bytes"]) // 8) for row in rows] == list(
            itertools.product(threads, sizes)
        )
    rows = program.rows(*case, *UP, "--both-ways", "--elements", sizes[-1])
    assert_verified(rows)
    assert [int(row["threads"]) for row in rows[:3]] == [threads[0], threads[0], 2 * threads[0]]
