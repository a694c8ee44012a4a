"""Checks of another rank's memory that a real GPU and the simulated one must both pass. Each takes
a Job whose ranks see one and the same GPU."""

import itertools

from gpu_checks import BRIEFLY, KERNELS, assert_true_byte_counts, assert_verified, flags, listed

ALL_KERNELS = (*KERNELS, "memcpy", "latency")
BOUNCE = ("--variant", "bounce")


def jobs(rows):
    return [row for row in rows if row["scope"] == "job"]


def check_every_kernel(job, *arguments, **options):
    """Two ranks run every kernel in each other's memory."""
    case = ("--on", "gpu0", "--memory", "next-rank", "--kernel", listed(ALL_KERNELS), *BRIEFLY)
    rows = jobs(job(2, *case, *arguments, "--csv", **options).rows)
    assert_verified(rows)
    assert_true_byte_counts([row for row in rows if row["kernel"] in KERNELS])
    found = {(row["kernel"], (row["local_rank"], row["from"] or row["to"])) for row in rows}
    assert found == set(itertools.product(ALL_KERNELS, [("0", "rank1"), ("1", "rank0")]))
    assert all("oversubscribed" in flags(row) and row["link_gbps"] == "" for row in rows)
    return rows


def check_other_ways(job, size):
    """Launches, graphs, granules, bounce buffers and a load reach another rank's memory too."""
    common = ("--on", "gpu0", "--size", size, *BRIEFLY, "--csv")
    for way in (
        ("--memory", "next-rank", "--kernel", "daxpy,memcpy", "--launch", "stream,graph"),
        ("--memory", "next-rank", "--kernel", "update,memcpy", "--random", "4K"),
        ("--backend", "host", "--from", "cpu", "--to", "next-rank", "--kernel", "memcpy", *BOUNCE),
        ("--memory", "next-rank", "--load", "copy"),
    ):
        assert_verified(job(2, *common, *way).rows)


def check_mixed_places(job, size):
    """Arrays that are partly the rank's own, and copies in both directions."""
    common = ("--on", "gpu0", "--size", size, *BRIEFLY, "--csv")
    split = ("--memory", "own+next-rank", "--kernel", "latency,daxpy,memcpy")
    assert_verified(job(2, *common, *split).rows)
    both_ways = ("--from", "own,cpu", "--to", "next-rank", "--both-ways", "--kernel", "memcpy,copy")
    rows = jobs(job(2, *common, *both_ways).rows)
    assert_verified(rows)
    copies = [row for row in rows if (row["kernel"], row["rank"]) == ("memcpy", "0")]
    # A copy within one GPU reads and writes its memory, whoever owns the arrays.
    assert [(row["from"], row["to"], int(row["bytes"])) for row in copies] == [
        ("gpu0", "rank1", 2 * size),
        ("rank1", "gpu0", 2 * size),
        ("cpu", "rank1", size),
        ("rank1", "cpu", size),
    ]
