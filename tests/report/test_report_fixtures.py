"""Files that earlier releases wrote. Every later release must open them: never regenerate them."""

from pathlib import Path

import pytest
from report_samples import parsed

from polystream_report.reading.files import load

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.mark.parametrize(
    ("name", "read_gbps", "latency_ns"),
    [("version-1.csv", 835.94604, 1.0458), ("version-1.json", 819.667322, 1.0613)],
)
def test_format_version_1_opens(name, read_gbps, latency_ns):
    rows = load([FIXTURES / name]).rows
    assert rows["status"].tolist() == ["ok", "ok", "ok", "skipped"] * 4
    assert set(rows["label"]) == {'=format 1, "fixture"'}
    assert rows["value"][[0, 12]].tolist() == [read_gbps, latency_ns]


def test_every_row_of_the_csv_matches_one_of_the_json(report):
    files = FIXTURES / "version-1.csv", FIXTURES / "version-1.json"
    changes = parsed(report("compare", *files, "--format", "csv").out)
    assert [bool(row["change"]) for row in changes] == [True, True, True, False] * 4


def test_they_make_a_page(report, tmp_path):
    assert (
        report("html", *sorted(FIXTURES.glob("version-1.*")), "-o", tmp_path / "page.html").status
        == 0
    )
    text = (tmp_path / "page.html").read_text()
    assert "24 rows measured and verified" in text
    assert 'alt="Latency against size on cpu"' in text


@pytest.mark.parametrize(
    ("name", "rows", "faulty"),
    [("simulated-ecc-errors.csv", 14, ["gpu1"]), ("simulated-burn-in.csv", 5, [])],
)
def test_every_command_opens_the_second_releases_files(report, tmp_path, name, rows, faulty):
    path = FIXTURES / "0.2.0" / name
    assert len(load([path]).rows) == rows
    assert [row["on"] for row in parsed(report("outliers", path, "--format", "csv").out)] == faulty
    assert report("compare", path, path).status == 0
    assert report("html", path, "-o", tmp_path / "p.html", "--check").status == (4 if faulty else 0)
