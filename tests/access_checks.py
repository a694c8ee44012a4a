"""Checks of --random and the cache levels that every processor must pass, real or simulated."""

import pytest
from gpu_checks import BRIEFLY, EVERY_KERNEL, KERNELS, assert_true_byte_counts, listed

GPU_RANDOM_FORMS = ("random-96-r3-u1", "random-33-x2-u2", "random16-64-r2-u2", "random16-1-g6-u1")
GPU_ATOMIC_FORMS = ("atomic-32-r5", "atomic-7-g3")
GPU_L2_FORMS = ("l2-256-r2", "l2-33-r3", "l2-512-x1", "l2-1-g7")


def assert_true_access_counts(rows, parts=1):
    assert_true_byte_counts(rows)
    for row in rows:
        elements = int(row["elements"])
        per_granule = int(row["random"]) * elements // int(row["array_bytes"])
        lengths = [(elements + part) // parts for part in range(parts)]
        granules = sum(-(-length // per_granule) for length in lengths)
        counted = float(row["accesses_per_second"]) * float(row["seconds"])
        assert counted == pytest.approx(granules, rel=1e-6), row


def check_every_kernel_at_random(program, granules, elements, *where, parts=1):
    case = ("--random", listed(granules), "--elements", elements)
    rows = program.rows(*EVERY_KERNEL, *case, *where, *BRIEFLY)
    assert len(rows) == 2 * len(KERNELS) * len(granules)
    assert_true_access_counts(rows, parts)


def check_gpu_random_forms(program, elements, *where, parts=1):
    for variant in GPU_RANDOM_FORMS:
        forced = ("--on", "gpu0", "--variant", variant, *where)
        check_every_kernel_at_random(program, (16, 208), elements, *forced, parts=parts)


def check_gpu_atomics(program, elements):
    case = ("--kernel", "update,daxpy,nstream", "--type", "double,float", "--random", "8,40")
    forced = ("--on", "gpu0", "--variant", listed(GPU_ATOMIC_FORMS), "--elements", elements)
    rows = program.rows(*case, *forced, *BRIEFLY)
    assert len(rows) == 24
    assert_true_access_counts(rows)


def check_gpu_l2_forms(program):
    forced = ("--on", "gpu0", "--size", "L2", "--variant", listed(GPU_L2_FORMS))
    rows = program.rows(*EVERY_KERNEL, *forced, *BRIEFLY)
    assert len(rows) == 2 * len(KERNELS) * len(GPU_L2_FORMS)
    # The other kernels load too many arrays for tiles of several turns.
    longer = ("--kernel", "read,copy,update", "--variant", "l2-256-r16,l2-33-r13")
    rows += program.rows("--on", "gpu0", "--size", "L2", *longer, *BRIEFLY)
    assert_true_byte_counts(rows)
