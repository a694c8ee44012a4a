"""Ways to do the same work: their times against size."""

import pytest
from report_pictures import layout_faults, lines_of, pictures_of, words_of
from report_samples import cpu, gpu, parsed, save

SIZES = [4 << 10, 64 << 10, 1 << 20, 16 << 20]
UP = {"source": "cpu", "backend": "pinned"}


def way(kernel, launch, microseconds, **cells):
    counted = 1 if kernel == "memcpy" else 2
    return [
        gpu(kernel, counted * size / us / 1e3, size=size, launch=launch, seconds=us / 1e6, **cells)
        for size, us in zip(SIZES, microseconds)
    ]


def test_time_is_drawn_against_size(tmp_path):
    times = {"fused": [1, 1, 2, 9], "stream": [4, 4, 4, 10], "graph": [2, 2, 5, 10.2]}
    rows = [row for launch, each in times.items() for row in way("mul", launch, each)]
    [picture] = pictures_of(save(tmp_path / "r.csv", rows)).values()
    assert picture.name == "time-gpu0"
    assert lines_of(picture) == [list(zip(SIZES, map(pytest.approx, t))) for t in times.values()]
    assert "fused launches" in words_of(picture)
    assert layout_faults(picture) == []


def test_copy_and_memcpy_share_a_picture_for_each_direction(tmp_path):
    rows = way("copy", "stream", [2, 3, 30, 400], **UP) + way(
        "memcpy", "stream", [5, 6, 22, 300], **UP
    )
    rows += way("memcpy", "stream", [1, 1, 1, 1], target="cpu", backend="pinned")
    pictures = pictures_of(save(tmp_path / "r.csv", rows))
    assert [len(lines_of(picture)) for picture in pictures.values()] == [2, 1]
    assert list(pictures) == ["time-gpu0-pinned-cpu-gpu0", "time-gpu0-pinned-gpu0-cpu"]


def test_a_skipped_size_leaves_the_axis_alone(tmp_path):
    pageable = {"source": "cpu", "backend": "host"}
    rows = way("memcpy", "stream", [200, 400, 9000, 1], **pageable)
    rows[-1] |= {"gbps": None, "seconds": None, "status": "skipped"}
    rows += way("memcpy", "stream", [300, 600, 3000], asked_variant="bounce", **pageable)
    [picture] = pictures_of(save(tmp_path / "r.csv", rows)).values()
    assert {"runtime", "bounce"} <= set(words_of(picture))
    with picture.painted() as chart:
        assert 100 < chart.axes.get_ylim()[0] < 200


def test_scattered_pieces_have_a_line_for_each_way(tmp_path):
    rows = [
        gpu(kernel, gbps, random=granule, launch="stream", accesses_per_second=1e6, **UP)
        for kernel, rates in (("copy", (40, 45)), ("memcpy", (2, 55)))
        for granule, gbps in zip((1 << 10, 1 << 20), rates)
    ]
    [picture] = pictures_of(save(tmp_path / "r.csv", rows)).values()
    assert lines_of(picture)[:2] == [[(1 << 10, 40), (1 << 20, 45)], [(1 << 10, 2), (1 << 20, 55)]]


def test_a_bounce_copys_threads_do_not_cost_a_gpu_its_memory_level(tmp_path):
    bounce = gpu("memcpy", 40, source="cpu", backend="host", threads=16, asked_variant="bounce")
    rows = [gpu(size="L2"), gpu(), bounce]
    assert "memory" in words_of(pictures_of(save(tmp_path / "r.csv", rows))["levels-gpu0"])


def test_rows_from_before_launch_match_fused_ones_and_the_cpus(tmp_path, report):
    old = save(tmp_path / "old.csv", [cpu(), gpu()])
    new = save(tmp_path / "new.csv", [cpu(launch=""), gpu(launch="fused"), gpu(launch="graph")])
    changes = parsed(report("compare", old, new, "--format", "csv").out)
    assert [row["verdict"] for row in changes] == ["same", "same", "only in new"]
