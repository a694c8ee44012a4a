"""The links that the health preset loads."""

import pytest
from cpu_runs import column
from mpi_jobs import Job
from nodes import closing, steady_node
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


def ask_four_ranks(program, root, factor, *arguments):
    node = steady_node(program("polystream-steady-mpi"), root, HOST_FACTORS=f"1,{factor},1,1")
    return closing(node.finish(Job(node, root).start(4, *HEALTH[:2], "--samples", 3, *arguments)))


@pytest.mark.parametrize(
    "factor, start", [(0.6, "HEALTHY"), (0.2, "UNKNOWN: gpu1"), (0.1, "UNHEALTHY: gpu1")]
)
def test_a_slow_link_beside_other_ranks_never_passes(program, tmp_path, factor, start):
    assert ask_four_ranks(program, tmp_path, factor).startswith(start)


def test_a_reference_shows_that_a_link_is_shared_by_design(program, tmp_path):
    built_so = tmp_path / "built-so.csv"
    ask_four_ranks(program, tmp_path / "first", 0.2, "--output", built_so)
    line = ask_four_ranks(program, tmp_path / "second", 0.2, "--expect", built_so)
    assert line.startswith("HEALTHY")
