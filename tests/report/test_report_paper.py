"""Pictures for a paper: the title, the size and the axes."""

from dataclasses import replace
from xml.etree import ElementTree

import pytest
from report_pictures import layout_faults, pictures_of, words_of
from report_samples import cache_sweep, default_run, gpu, save, tour

from polystream_report.plots.chart import Look


@pytest.fixture
def plot(tmp_path, report):
    path = save(tmp_path / "r.csv", cache_sweep())
    return lambda *options: report("plot", path, "-o", tmp_path, "--format", "svg", *options)


def test_the_title_and_the_size_are_the_users(plot, tmp_path):
    assert plot("--title", "Cost in $ & $", "--size", "3.5x2.5").status == 0
    svg = ElementTree.parse(tmp_path / "size-cpu.svg").getroot()
    assert (svg.get("width"), svg.get("height")) == ("252pt", "180pt")
    assert "Cost in $ & $" in svg.itertext()


def test_a_bare_picture_has_only_its_axes(plot, tmp_path):
    plot("--title", "", "--no-captions")
    text = " ".join(ElementTree.parse(tmp_path / "size-cpu.svg").getroot().itertext())
    assert "Bandwidth (GB/s)" in text
    assert not any(words in text for words in ("against size", "Made-up CPU", "Median"))


@pytest.mark.parametrize("size", ["0", "3.5x0", "4x", "4x3in", "nan", "1000", "4x0.5"])
def test_a_size_that_cannot_be_drawn_says_what_to_type(plot, size):
    outcome = plot("--size", size)
    assert (outcome.status, outcome.out) == (2, "")
    assert "such as 3.5" in outcome.err or "give --size a greater height" in outcome.err


@pytest.mark.parametrize(
    ("name", "look", "scales"),
    [
        ("size-cpu", Look(), ("log", "linear")),
        ("size-cpu", Look(x_scale="linear", y_scale="log"), ("linear", "log")),
        ("kernels-cpu", Look(x_scale="log", y_scale="log"), ("log", "linear")),
    ],
)
def test_an_axis_has_the_scale_that_was_asked_for(tmp_path, name, look, scales):
    picture = pictures_of(save(tmp_path / "r.csv", cache_sweep() + default_run()))[name]
    with replace(picture, look=look).painted() as chart:
        assert (chart.axes.get_xscale(), chart.axes.get_yscale()) == scales


def test_every_kind_of_picture_fits_one_column(tmp_path):
    look = Look(title="A title that is much too long for one line of a column", width=3.3)
    pictures = pictures_of(save(tmp_path / "r.csv", tour())).values()
    assert [fault for each in pictures for fault in layout_faults(replace(each, look=look))] == []


def test_managed_sizes_show_where_the_gpus_memory_ends(tmp_path):
    managed = {"backend": "managed", "memory_bytes": 80 << 30}
    rows = [
        gpu("read", 9, size=share / 100, array_bytes=int(0.79 * share) << 30, **managed)
        for share in (50, 100, 150)  # a spreadsheet saves 150% as 1.5
    ]
    picture = pictures_of(save(tmp_path / "r.csv", rows))["size-gpu0"]
    assert picture.points["size"].tolist() == ["50%", "100%", "150%"]
    assert "GPU memory\n80 GiB" in words_of(picture)
