"""Random access and L2 give the right data on the hardware."""

import access_checks as checks
import gpu_checks
import pytest


@pytest.mark.parametrize("backend", ["device", "pinned"])
def test_every_kernel_verifies_at_random(gpu, backend):
    where = ("--on", "gpu0", "--backend", backend)
    checks.check_every_kernel_at_random(gpu, (24, 1040), 100003, *where)


def test_every_random_form_verifies(gpu):
    checks.check_gpu_random_forms(gpu, 30011)
    checks.check_gpu_atomics(gpu, 30011)


def test_every_l2_form_verifies(gpu):
    checks.check_gpu_l2_forms(gpu)


def test_ragged_granules_verify(gpu):
    gpu_checks.check_ragged_granules(gpu, 100003)
