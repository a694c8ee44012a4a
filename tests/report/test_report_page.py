"""What the page says. test_report_browser.py covers how it behaves."""

import re

import pytest
from report_samples import (
    burn_in,
    check,
    cpu,
    default_run,
    fleet,
    gpu,
    json_text,
    own,
    save,
    save_cluster,
    uuid,
)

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


def table(text, name):
    body = re.search(f'aria-label="{name}".*?<tbody>(.*?)</tbody>', text, re.DOTALL)[1]
    return [re.findall("<td.*?>(.*?)</td>", line) for line in body.strip().splitlines()]


def test_a_sound_run_has_no_faults_and_its_headline_figures(page):
    text = page(default_run())
    assert verdict(text) == ("good", "No faults: 18 rows measured and verified")
    assert "<strong>3076 GB/s</strong><span>triad on Made-up GPU, 92% of peak" in text


def test_a_rate_from_cache_is_no_headline(page):
    text = page([cpu(), cpu(gbps=900, size=4096, notes="in-cache; noisy")])
    assert "41.25 GB/s</strong><span>triad on Made-up CPU<" in text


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
    assert table(text, "Faulty parts") == [["alpha", "cpu", "failed: the sum is wrong"]]


def test_a_sick_gpu_that_no_floor_judged_is_a_warning(page):
    text = page([gpu(findings="ecc-errors")])
    assert verdict(text) == ("caution", "Passes, with warnings: 1 row measured and verified")
    assert "1 row marked ecc-errors" in text


def test_of_many_runs_the_median_is_the_headline(page):
    assert "<strong>50.00 GB/s</strong>" in page([cpu(gbps=40 + n) for n in range(21)])


def test_the_grid_has_each_part_and_each_fault_a_line(page):
    text = page([*check("a", 2), *check("b", 2, speeds={"gpu1": 0.8}), *check("c", 2)[:3]])
    cells = re.findall(r'<i class="(\w+)" title="b .*?">(.*?)</i>', text)
    assert cells == [("ok", "n0"), ("ok", "n1"), ("ok", "0"), ("faulty", "1")]
    assert verdict(text) == ("bad", "1 of 3 nodes pass; 1 could not be judged")
    [[node, part, identity, cause, figure]] = table(text, "Faulty parts")
    assert (node, part, identity) == ("b", "gpu1", uuid("b", 1))
    assert cause == "its memory is slower than others of its model"
    assert figure == "read 2400 GB/s, 20% under 3000"


def test_a_large_fleets_grid_has_only_the_nodes_that_do_not_pass(page):
    text = page([gpu(gbps=3000 if n else 2000, host=f"n{n}") for n in range(129)])
    assert re.findall('<div class="(pass|fail)"><b>(.*?)</b>', text) == [("fail", "n0")]


def test_each_clause_has_what_was_required_what_was_found_and_who_failed(page):
    rows = [*check("a", 3), *check("b", 3, speeds={"nvlink:gpu1": 0.5}), *check("c", 1)]
    text = page(rows, "--nodes", "4", "--gpus", "3", "--min-gbps", "cpu=390,peer-link=335")
    assert table(text, "Contract") == [
        ["nodes", "4", "3", "", "1 gave no file"],
        ["GPUs on each node", "3", "1", "3", "c"],
        ["GB/s of the CPU in its own memory", "390.0", "400.0", "400.0", "none"],
        ["GB/s of a link between GPUs", "335.0", "185.0", "370.0", "b gpu1, c"],
    ]


def test_the_numa_node_that_holds_the_cpu_under_its_floor_is_who_failed(page):
    text = page([*check("a", 0), *check("b", 0, speeds={"numa1": 0.7})], "--min-gbps", "cpu=390")
    assert table(text, "Contract")[0][2:] == ["340.0", "370.0", "b numa1"]


def test_floors_that_were_given_when_measuring_are_clauses_too(page):
    under = {"status": "slow", "findings": "under-floor"}
    rows = [gpu(gbps=3000, floor_gbps=2500), gpu(gbps=2000, on="gpu1", floor_gbps=2500, **under)]
    assert table(page(rows), "Contract") == [
        ["GB/s of a GPU in its own memory", "2500", "2000", "2500", "alpha gpu1"]
    ]


def test_a_health_checks_own_limit_is_no_floor(page):
    rows = [
        gpu(findings=""),
        gpu(gbps=1500, on="gpu1", floor_gbps=2711, status="slow", findings="under-like"),
    ]
    text = page(rows)
    assert "No floor was set" in text and 'id="contract"' not in text


def test_after_repairs_it_says_what_is_fixed_still_failing_and_new(page):
    ecc = {"verdicts": {"gpu0": own("faulty", "has ECC errors")}}
    before = [*check("a", 1, **ecc), *check("b", 1, **ecc), *check("c", 1)]
    text = page([*before, *check("a", 1, 2), *check("b", 1, 2, **ecc), *check("c", 1, 2, **ecc)])
    assert "1 fixed, 1 still failing, 1 new" in text
    states = [(node, state) for node, _, state, *_ in table(text, "Faulty parts")]
    assert states == [("b", "still failing"), ("c", "new"), ("a", "fixed")]


@pytest.mark.parametrize(
    ("rows", "status"),
    [([cpu()], 0), ([cpu(status="slow")], 4), (burn_in([3000, 2900])[:-1], 3)],
)
def test_only_check_gives_the_verdict_as_the_status(tmp_path, report, rows, status):
    command = "html", save(tmp_path / "r.csv", rows), "-o", tmp_path / "p.html", "--max-pictures=0"
    assert (report(*command).status, report(*command, "--check").status) == (0, status)


def test_identical_machines_share_a_line_and_odd_ones_stand_out(tmp_path, report):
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
    for fact in ("Made-up BIOS 2.1", "6.8.0-45-generic", "governor: performance"):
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
    assert "Unknown: alpha: its run did not finish." in text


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
    assert "scatter" not in page(fleet(hosts=4, scatter=0.001))
    rows = [{**row, "spread_percent": 12.5} for row in fleet(hosts=4, scatter=0.001)]
    assert "or up to 12.5% where their figures scatter" in page(rows)
