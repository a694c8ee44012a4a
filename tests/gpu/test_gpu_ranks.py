"""Ranks that work in each other's device memory."""

import shutil

import pytest
import rank_checks as checks
from gpu_checks import BRIEFLY, assert_verified, flags
from mpi_jobs import Job


@pytest.fixture
def on_gpus(gpu, program, tmp_path):
    def job(*rows):
        visible = {"CUDA_VISIBLE_DEVICES": ",".join(row["uuid"] for row in rows)}
        return Job(program(f"{gpu.path.name}-mpi", visible), tmp_path, timeout=300)

    return job


@pytest.fixture
def one_gpu(on_gpus, survey):
    return on_gpus(survey[0])


def test_every_kernel_verifies_at_odd_sizes(one_gpu):
    checks.check_every_kernel(one_gpu, "--type", "double,float", "--elements", "1025,1000003")


def test_every_kernel_verifies_beyond_the_cache(one_gpu, cache_bytes):
    rows = checks.check_every_kernel(one_gpu, "--size", 5 * cache_bytes)
    assert not any({"in-cache", "above-peak"} & set(row["findings"].split()) for row in rows)


def test_ranks_on_one_gpu_are_not_other_processes(one_gpu):
    rows = one_gpu(
        2, "--on", "gpu0", "--kernel", "read", "--size", "4M", "--samples", 2, "--csv"
    ).rows
    assert rows
    assert not any("other-process" in row["findings"] for row in rows)


def test_mixed_places_verify(one_gpu):
    checks.check_mixed_places(one_gpu, 4 << 20)


def test_other_ways_to_run_verify(one_gpu):
    checks.check_other_ways(one_gpu, 4 << 20)


@pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="needs compute-sanitizer on PATH")
def test_compute_sanitizer_finds_nothing(one_gpu, tmp_path):
    """initcheck is left out: it cannot see what another process has written."""
    sanitizer = "compute-sanitizer --tool memcheck --error-exitcode 9"
    # An error in a call that MPI makes, as it probes for GPUs, is not the program's.
    wrap = f'set -- {sanitizer} --report-api-errors no --log-file "{tmp_path}/log$rank" "$@"'
    small = ("--type", "float", "--elements", 4099, "--variant", "tile-256")
    checks.check_every_kernel(one_gpu, *small, on_rank={0: wrap, 1: wrap})
    for rank in range(2):
        assert "ERROR SUMMARY: 0 errors" in (tmp_path / f"log{rank}").read_text()


@pytest.mark.parametrize("hidden", [False, True])
def test_two_gpus_reach_each_other(on_gpus, survey, two_gpus, hidden):
    pair = (survey[0], survey[-1])
    own = {rank: f"export CUDA_VISIBLE_DEVICES={row['uuid']}" for rank, row in enumerate(pair)}
    job = on_gpus(*pair)
    case = ("--on", "each-gpu", "--from", "own", "--to", "next-rank", "--kernel", "copy,memcpy")
    process = job.start(2, *case, *BRIEFLY, "--csv", on_rank=own if hidden else None)
    rows = checks.jobs(job.program.finish(process).rows)
    if rows and all("peer" in row["notes"] and row["status"] == "skipped" for row in rows):
        pytest.skip("these GPUs are not peers")
    assert_verified(rows)
    assert all(float(row["link_gbps"]) > 0 and "oversubscribed" not in flags(row) for row in rows)
