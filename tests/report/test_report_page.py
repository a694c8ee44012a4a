"""What the page says. test_report_browser.py covers how it behaves."""

import re

import pytest
from report_samples import cpu, default_run, fleet, gpu, json_text, save


@pytest.fixture
def page(tmp_path, report):
    def make(rows, *options, exit_status=0):
        (tmp_path / "r.json").write_text(json_text(rows, exit_status=exit_status))
        output = tmp_path / "page.html"
        outcome = report("html", tmp_path / "r.json", "-o", output, "--max-pictures", "0", *options)
        assert (outcome.status, outcome.out) == (0, f"{output}\n")
        return output.read_text()

    return make


def verdict(text):
    return re.search(r'id="verdict" class="(\w+)"><h2>(.*?)</h2>', text).groups()


def test_a_sound_run_has_no_faults_and_its_headline_figures(page):
    text = page(default_run())
    assert verdict(text) == ("good", "No faults: 18 rows measured and verified")
    assert "<strong>3076 GB/s</strong><span>best triad on Made-up GPU, 92% of peak" in text


def test_a_rate_from_cache_is_no_headline(page):
    text = page([cpu(), cpu(gbps=900, size=4096, notes="in-cache; noisy")])
    assert "41.25 GB/s</strong><span>best triad on Made-up CPU, beyond the cache" in text


def test_the_headline_is_the_best_figure_of_the_whole_cpu(page):
    rows = [cpu(gbps=80), cpu(gbps=90), cpu(gbps=120, size=1 << 31), cpu(gbps=45, on="numa0")]
    assert "<strong>120.0 GB/s</strong><span>best triad on Made-up CPU</span>" in page(rows)


def test_a_starved_row_is_shown_as_such(page):
    text = page([cpu("read"), cpu(notes="other work kept the threads off their cores, so")])
    assert verdict(text)[0] == "caution"
    assert "1 row starved" in text
    assert "best read" in text


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([cpu(), cpu(gbps=None, status="failed")], "1 row failed"),
        ([cpu(status="slow")], "1 row fell under a floor"),
        ([*fleet(hosts=2), gpu(gbps=2000)], "1 processor fell behind like ones"),
        ([cpu(gbps=None, status="skipped", device=None)], "Nothing was measured"),
    ],
)
def test_faults_lead_the_page(page, rows, expected):
    assert verdict(page(rows)) == ("bad", expected)


def test_a_killed_run_is_incomplete(page):
    text = page([cpu()], exit_status=143)
    assert verdict(text)[0] == "caution"
    assert "stopped early, on signal 15 (r.json)" in text


def test_a_table_that_is_cut_short_says_so_and_keeps_its_faults(page):
    text = page([*default_run(), cpu("dot", None, status="failed")], "--max-rows", "3")
    assert "The first 3 of 19 rows" in text
    assert '<td class="fault">failed</td>' in text


def test_only_an_earlier_page_is_replaced_without_force(tmp_path, report):
    results = save(tmp_path / "r.csv", [cpu()])
    before = results.read_bytes()
    outcome = report("html", results, "-o", results)
    assert (outcome.status, results.read_bytes()) == (1, before)
    assert "--force" in outcome.err
    for _ in range(2):
        assert report("html", results, "-o", tmp_path / "page.html").status == 0
    assert report("html", results, "-o", results, "--force").status == 0
