"""Tests that need a real GPU: `make test-gpu`. They change none of its settings.

POLYSTREAM_GPU_PROGRAM=polystream-sim rehearses them without one.
"""

import os

import pytest


@pytest.fixture(scope="session")
def gpu(program):
    """The program, seeing the GPUs that the caller's shell or batch job was given."""
    name = os.environ.get("POLYSTREAM_GPU_PROGRAM", "polystream")
    return program(name, {"CUDA_VISIBLE_DEVICES": os.environ.get("CUDA_VISIBLE_DEVICES")})


@pytest.fixture(scope="session", autouse=True)
def survey(gpu):
    """Three rows from each GPU: a plain variant, one that keeps lines and one that stages."""
    variants = ("--variant", "tile-256,tile-256-keep,staged-256-t4096-x4")
    result = gpu("--on", "each-gpu", "--kernel", "copy", "--size", "4K", *variants, "--csv")
    if not result.rows or result.rows[0]["status"] != "ok":
        pytest.exit(f"no usable GPU:\n{result.stderr}{result.stdout}", returncode=1)
    return result.rows


@pytest.fixture(scope="session")
def cache_bytes(survey):
    return int(survey[0]["cache_bytes"])


@pytest.fixture(scope="session")
def forms(survey):
    """Those of some variants that gpu0 is new enough for."""
    _, keeps, stages = (row["status"] == "ok" for row in survey[:3])
    return lambda variants: [
        name
        for name in variants
        if (keeps or not name.endswith("-keep")) and (stages or not name.startswith("staged"))
    ]


@pytest.fixture
def two_gpus(survey):
    if survey[-1]["on"] == "gpu0":
        pytest.skip("needs two GPUs")
