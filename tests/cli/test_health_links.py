"""The links that the health preset loads."""

import pytest
from cpu_runs import column
from mpi_jobs import Job
from simulated import machine

HEALTH = ("--preset", "health", "--on", "each-gpu", "--size", "64K", "--samples", "2")
# Fast enough beside their peaks to be healthy.
LINKS = {"HOST_GBPS": 0.2, "MEMORY_GBPS": 0.2, "PASS_US": 0, "MEMORY": "64M"}


def copies(rows):
    return column(
        [r for r in rows if (r["kernel"], r["scope"]) == ("memcpy", "job")], "joined", "from", "to"
    )


def test_host_links_are_loaded_together_each_way_if_there_are_several(sim):
    together = [
        copy for copy in copies(machine(sim, **LINKS, GPUS=2).rows(*HEALTH)) if "+" in copy[0]
    ]
    uploads = [("gpu0+gpu1", "cpu", gpu) for gpu in ("gpu0", "gpu1")]
    assert together == uploads + [(joined, to, cpu) for joined, cpu, to in uploads]
    alone = machine(sim, **LINKS, GPUS=1).rows(*HEALTH)
    assert copies(alone) == [("gpu0", "cpu", "gpu0"), ("gpu0", "gpu0", "cpu")]


@pytest.mark.parametrize(
    "settings, lenders",
    [
        ({"GPUS": 2}, ["rank1", "rank0"]),
        ({"GPUS": 1}, []),
        ({"GPUS": 4}, []),
        ({"GPUS": 2, "PEERS": "none"}, []),
    ],
    ids=["a GPU each", "one GPU for both", "peers of their own", "no peer access"],
)
def test_ranks_that_have_one_gpu_each_copy_to_the_next(program, tmp_path, settings, lenders):
    job = Job(machine(program("polystream-sim-mpi"), **LINKS, **settings), tmp_path)
    rows = job(2, *HEALTH, "--csv").rows
    assert [to for _, _, to in copies(rows) if to.startswith("rank")] == lenders
