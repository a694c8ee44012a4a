"""Arrays away from their processor: transfers, splits, joins, peers and managed memory."""

import os

import gpu_checks as checks
import pytest
from gpu_checks import BRIEFLY

SIZE = 8 * 1000003
opt_in = pytest.mark.skipif(
    os.environ.get("POLYSTREAM_MANAGED") != "1", reason="needs make test-gpu MANAGED=1"
)


def test_arrays_split_between_host_and_gpu(gpu):
    rows = checks.check_every_kernel(gpu, (100003,), "--on", "gpu0", "--memory", "cpu+gpu0")
    assert {row["from"] or row["to"] for row in rows} == {"cpu+gpu0"}


@pytest.mark.parametrize("memory", ["cpu:3+gpu0:1", "gpu0:1000+cpu:1"])
def test_weighted_splits_verify(gpu, memory):
    checks.check_weighted_split(gpu, memory, 1000003)


def test_transfers(gpu):
    checks.check_transfers(gpu, SIZE)


def test_kernel_copies_both_ways(gpu):
    places = ("--on", "gpu0", "--from", "cpu", "--to", "gpu0", "--both-ways")
    rows = gpu.rows(*places, "--kernel", "copy", "--size", SIZE, *BRIEFLY)
    checks.assert_verified(rows)
    assert [row["scope"] for row in rows] == ["job", "job", "total"]


def test_cpu_joined_with_gpu(gpu):
    checks.check_cpu_joined_with_gpu(gpu, SIZE)


def test_latency_to_device_and_host_memory(gpu, cache_bytes):
    places = ("--on", "gpu0", "--from", "gpu0,cpu", "--size", 4 * cache_bytes)
    rows = gpu.rows(*places, "--kernel", "latency", *BRIEFLY)
    checks.assert_verified(rows)
    assert [row["from"] for row in rows] == ["gpu0", "cpu"]
    assert all(float(row["latency_ns"]) > 0 for row in rows)


@pytest.mark.parametrize("both_ways", [(), ("--both-ways",)])
def test_peers(gpu, two_gpus, cache_bytes, both_ways):
    places = ("--on", "gpu0", "--from", "gpu0", "--to", "gpu1", *both_ways)
    result = gpu(*places, "--kernel", "memcpy,copy", "--size", 4 * cache_bytes, *BRIEFLY, "--csv")
    staged = "staged" in checks.flags(result.rows[0])
    ran = [row for row in result.rows if not staged or row["kernel"] == "memcpy"]
    checks.assert_verified(ran)
    assert all(row["link_gbps"] for row in ran)
    assert result.status == (3 if staged else 0)


def test_all_gpus_together(gpu, two_gpus):
    rows = gpu.rows("--on", "all-gpus", "--kernel", "triad", "--size", SIZE, *BRIEFLY)
    checks.assert_verified(rows)
    assert len({row["uuid"] for row in rows[:-1]}) == len(rows) - 1 >= 2
    assert rows[-1]["scope"] == "total"


@opt_in
def test_every_kernel_in_managed_memory(gpu):
    checks.check_every_kernel(gpu, (31, 100003), "--backend", "managed", "--on", "gpu0")


@opt_in
@pytest.mark.parametrize(("on", "home"), [("gpu0", "cpu"), ("cpu", "gpu0")])
def test_managed_pages_move(gpu, on, home):
    checks.check_managed_moves(gpu, on, home, SIZE)


@opt_in
def test_kernels_on_pageable_memory(gpu):
    places = ("--backend", "host", "--on", "gpu0")
    if "cannot run kernels on ordinary" in gpu(*places, "--size", "4K", "--dry-run").stderr:
        pytest.skip("gpu0 cannot reach pageable memory")
    checks.check_every_kernel(gpu, (31, 100003), *places)
