"""A load beside a chase gives the right data on the hardware."""

import load_checks as checks
import pytest


@pytest.mark.parametrize("memory", ["gpu0", "cpu", "cpu+gpu0", "cpu:1+gpu0:7"])
def test_every_load_verifies(gpu, memory):
    checks.check_every_load(gpu, "--on", "gpu0", "--memory", memory)


def test_every_load_form_verifies(gpu):
    checks.check_gpu_load_forms(gpu)
