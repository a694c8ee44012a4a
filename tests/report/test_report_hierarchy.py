"""Pictures of cache levels and random access, from the published measurements."""

from dataclasses import replace

import pytest
from report_pictures import layout_faults, lines_of, pictures_of, words_of
from report_samples import cpu, gpu, parsed, save

from polystream_report.plots.chart import Look


@pytest.fixture
def h200(repository):
    return lambda name: repository / "results/h200" / f"{name}.csv"


def gpu_sweep(cache_levels, **cells):
    return [
        gpu("read", 30000, size=2**n, cache_levels=cache_levels, **cells) for n in range(20, 30)
    ]


def test_a_gpus_sweep_marks_l1_and_keeps_the_l2_row_off_its_curve(tmp_path):
    levels = f"L1={30 << 20} L2={60 << 20}"
    in_l2 = gpu("read", 9500, size="L2", array_bytes=15 << 20, cache_levels=levels)
    picture = pictures_of(save(tmp_path / "r.csv", [*gpu_sweep(levels), in_l2]))["size-gpu0"]
    assert {"L1\n30 MiB", "L2\n60 MiB", "read from L2 alone, 9500 GB/s"} <= set(words_of(picture))
    curve, *marks = lines_of(picture)
    assert {rate for _, rate in curve} == {30000}
    assert [(15 << 20, 9500)] in marks
    assert layout_faults(picture) == []


def test_an_older_gpu_sweep_does_not_call_the_l1_plateau_l2(tmp_path):
    path = save(tmp_path / "r.csv", gpu_sweep(f"L2={60 << 20}", cache_bytes=60 << 20))
    assert "L2\n60 MiB" not in words_of(pictures_of(path)["size-gpu0"])


def test_each_level_has_its_bars(h200):
    pictures, rows = pictures_of(h200("levels")), parsed(h200("levels").read_text())
    assert set(pictures) == {"kernels-gpu0", "levels-gpu0", "latency-levels-gpu0"}
    with pictures["latency-levels-gpu0"].painted() as chart:
        names = [label.get_text() for label in chart.axes.get_yticklabels()]
        widths = [bar.get_width() for bar in chart.axes.patches]
    assert names == ["L1", "L2", "memory", "host link"]
    assert widths == [float(row["latency_ns"]) for row in rows if row["latency_ns"]]
    assert len(pictures["levels-gpu0"].points) == len(rows) - len(widths)
    assert layout_faults(pictures["levels-gpu0"]) == []


def test_several_presets_are_one_machine_and_its_link_can_be_seen(h200):
    pictures = pictures_of(*map(h200, ("default", "levels", "loaded")))
    assert set(pictures["kernels-gpu0"].points["label"]) == {""}
    with pictures["levels-gpu0"].painted() as chart:
        chart.figure.canvas.draw()
        left = chart.axes.get_window_extent().x0
        ends = [
            chart.axes.transData.transform((bar.get_width(), 0))[0] for bar in chart.axes.patches
        ]
    assert min(ends) - left > 20


def test_a_level_that_took_fewer_threads_says_so(tmp_path):
    rows = [cpu(size="L2"), cpu(size="L3", threads=4), cpu()]
    words = words_of(pictures_of(save(tmp_path / "r.csv", rows))["levels-cpu"])
    assert {"L2, 8 threads", "L3, 4 threads", "memory, 8 threads"} <= set(words)


def test_random_access_has_rates_and_accesses_against_the_granule(h200):
    [picture] = pictures_of(h200("random")).values()
    rows = [row for row in parsed(h200("random").read_text()) if row["kernel"] == "update"]
    assert picture.name == "random-gpu0"
    for panel, (column, unit) in enumerate([("gbps", 1), ("accesses_per_second", 1e6)]):
        wanted = [(int(row["random"]), pytest.approx(float(row[column]) / unit)) for row in rows]
        assert lines_of(picture, panel)[2] == wanted
    assert layout_faults(picture) == []


@pytest.mark.parametrize("captions", [False, True])
def test_pictures_of_two_panels_are_readable_in_one_column(h200, repository, captions):
    copies = repository / "tests/report/fixtures/0.2.0/h200-small.csv"
    look = Look(captions=captions, width=3.4, height=2.4)
    pictures = pictures_of(h200("random"), copies).values()
    two_panels = [replace(p, look=look) for p in pictures if p.kind in ("random", "scattered")]
    assert len(two_panels) == 2
    assert [fault for picture in two_panels for fault in layout_faults(picture)] == []


def test_a_random_rate_is_not_the_pages_headline(tmp_path, report):
    rows = [cpu("read", 77), cpu("triad", 55, random=8)]
    report("html", save(tmp_path / "r.csv", rows), "-o", tmp_path / "p.html")
    assert "<span>read on" in (tmp_path / "p.html").read_text()
