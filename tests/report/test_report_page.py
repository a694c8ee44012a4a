"""What the page says. test_report_browser.py covers how it behaves."""

import re

import pytest
from report_samples import cpu, default_run, fleet, gpu, json_text, node, save, save_cluster

from polystream_report.words import host_list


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
    assert "<strong>3076 GB/s</strong><span>triad on Made-up GPU, 92% of peak" in text


def test_a_rate_from_cache_is_no_headline(page):
    text = page([cpu(), cpu(gbps=900, size=4096, notes="in-cache; noisy")])
    assert "41.25 GB/s</strong><span>triad on Made-up CPU, beyond the cache" in text


def test_the_headline_is_the_best_figure_of_the_whole_cpu(page):
    rows = [cpu(gbps=80), cpu(gbps=90), cpu(gbps=120, size=1 << 31), cpu(gbps=45, on="numa0")]
    assert "<strong>120.0 GB/s</strong><span>triad on Made-up CPU</span>" in page(rows)


def test_a_starved_row_is_shown_as_such(page):
    text = page([cpu("read"), cpu(notes="other work kept the threads off their cores, so")])
    assert verdict(text)[0] == "caution"
    assert "1 row marked starved" in text
    assert "<span>read on" in text


def test_one_failing_node_leads_its_page(page):
    text = page([cpu(), cpu("dot", None, status="failed", notes="the sum is wrong")])
    assert verdict(text) == ("bad", "The node fails")
    assert "cpu: failed: the sum is wrong (dot, " in text


def test_a_sick_gpu_that_no_floor_judged_is_a_warning(page):
    text = page([gpu(findings="ecc-errors")])
    assert verdict(text) == ("caution", "Passes, with warnings: 1 row measured and verified")
    assert "1 row marked ecc-errors" in text


@pytest.mark.parametrize(
    ("rows", "threshold"),
    [
        ([cpu()], "Speed was not judged"),
        ([cpu(floor_gbps=30), cpu("read", floor_gbps=35)], "floor of 30.00 to 35.00 GB/s for Made"),
        (node("a"), "a floor of 80% of peak for Made-up GPU; and within 5% of other processors"),
        (fleet(hosts=2), "No floor was set"),
    ],
)
def test_the_threshold_is_stated(page, rows, threshold):
    assert threshold in page(rows)


def test_like_machines_share_a_line_and_odd_ones_stand_out(tmp_path, report):
    report("html", save_cluster(tmp_path, 64), "-o", tmp_path / "p.html", "--max-pictures", "0")
    text = (tmp_path / "p.html").read_text()
    assert verdict(text) == ("bad", "61 of 64 nodes pass")
    machines = text[text.index('id="machines"') : text.index('id="bandwidth"')]
    names = ["n[0000-0002], n0004, n[0006-0063] (62 nodes)", "n0003", "n0005"]
    assert re.findall("<dt>(.*?)</dt>", machines) == names
    memory, dimms, gpus = re.findall("<li>(.*?)</li>", machines[machines.index("n0003") :])
    assert "2 × DRAM NUMA node, peak 883.2 GB/s, 1 of 24 channels is empty" in memory
    assert dimms == "DIMMs: 23 × 32 GiB DDR5 at 4800 MT/s (rated 5600)"
    assert gpus == "GPUs: 3 × Made-up GPU, 80 GiB, peak 3352 GB/s, PCIe 5 x16, ECC on"
    for fact in ("Made-up BIOS 2.1", "6.8.0-45-generic", "governor performance, huge pages madv"):
        assert fact in machines
    assert text.count("polystream --preset health --output FILE") == 1


@pytest.mark.parametrize(
    "record",
    [None, [], {"host": "alpha", "dimms": [3, {"bytes": "x"}], "numa_nodes": 7, "bios": {}}],
)
def test_an_odd_machine_record_costs_no_page(tmp_path, report, record):
    (tmp_path / "r.json").write_text(json_text([cpu()], machine=record))
    assert report("html", tmp_path, "-o", tmp_path / "p.html", "--max-pictures", "0").status == 0
    assert "No faults" in (tmp_path / "p.html").read_text()


@pytest.mark.parametrize(
    ("names", "listed"),
    [
        ("n9 n10 n11 login", "login, n[9-11]"),
        ("r1n01.x r1n02.x r2n03.x r1n03.y", "r1n[01-02].x, r1n03.y, r2n03.x"),
        ("n1 n02", "n1, n02"),
    ],
)
def test_host_lists(names, listed):
    assert host_list(names.split()) == listed


def test_a_killed_run_is_incomplete(page):
    text = page([cpu()], exit_status=143)
    assert verdict(text)[0] == "caution"
    assert "stopped early, on signal 15 (r.json)" in text


def test_a_table_that_is_cut_short_says_so_and_keeps_its_faults(page):
    text = page([*default_run(), cpu("dot", None, status="failed")], "--max-rows", "3")
    assert "The first 3 of 19 rows" in text
    assert 'class="fault">failed</td>' in text


def test_only_an_earlier_page_is_replaced_without_force(tmp_path, report):
    results = save(tmp_path / "r.csv", [cpu()])
    before = results.read_bytes()
    outcome = report("html", results, "-o", results)
    assert (outcome.status, results.read_bytes()) == (1, before)
    assert "--force" in outcome.err
    for _ in range(2):
        assert report("html", results, "-o", tmp_path / "page.html").status == 0
    assert report("html", results, "-o", results, "--force").status == 0


def test_a_threshold_that_scatter_widened_is_stated(page):
    assert "widened" not in page(fleet(hosts=4, scatter=0.001))
    rows = [{**row, "spread_percent": 12.5} for row in fleet(hosts=4, scatter=0.001)]
    assert "widened to as much as 12.5% in " in page(rows)
