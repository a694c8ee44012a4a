"""Launches, graphs, scattered copies and bounce buffers give the right data on the hardware."""

import launch_checks as checks
import pytest
from gpu_checks import BRIEFLY, assert_verified

each_launch = pytest.mark.parametrize("launch", checks.LAUNCHES)


@each_launch
def test_every_kernel_verifies(gpu, launch):
    checks.check_every_kernel_launched(gpu, launch, (1025, 1000003))


@each_launch
def test_dependent_launches_verify(gpu, launch):
    checks.check_dependent_launches(gpu, launch, (1025, 100003))


def test_copies_verify_alone_and_both_ways(gpu):
    checks.check_launched_copies(gpu, 1 << 20)


def test_launches_run_beside_the_cpu(gpu):
    checks.check_launches_beside_the_cpu(gpu, 1 << 20)


@each_launch
def test_gpus_launch_together(gpu, two_gpus, launch):
    case = ("--on", "all-gpus", "--kernel", "daxpy,memcpy", "--size", "1M", "--launch", launch)
    assert_verified(gpu.rows(*case, *BRIEFLY))


@pytest.mark.parametrize("way", [("--variant", "runtime"), ("--launch", "graph")])
def test_a_call_per_piece_verifies(gpu, way):
    checks.check_scattered_copies(gpu, 1040, 100003, *way)


def test_several_batches_verify(gpu):
    if not checks.can_batch(gpu):
        pytest.skip("needs CUDA 12.8")
    checks.check_scattered_copies(gpu, 1040, 1000003, "--variant", "batch")


def test_bounce_verifies(gpu):
    checks.check_bounce(gpu, (1, 8193, 2000003), (1, 5))
