"""Latency under load: its picture, and that a throttled load is never held against a node."""

from report_pictures import layout_faults, lines_of, pictures_of, words_of
from report_samples import cpu, parsed, save

FAILED = {"gbps": None, "status": "failed", "notes": "element 7 is wrong"}


def loaded(load, percent, gbps, latency_ns, **cells):
    shared = {"load": load, "load_percent": percent, "case": percent + 1} | cells
    chase = cpu("latency", 0.1, latency_ns=latency_ns, threads=1, **shared)
    return [chase, cpu(load, gbps, **shared)] if percent else [chase]


def test_each_load_has_a_curve_through_the_rates_that_it_reached(tmp_path):
    # Beyond saturation the rate may fall, and the curve turns back.
    reads = [(0, 0, 90), (50, 21, 100), (90, 40, 200), (100, 38, 300)]
    rows = [row for point in reads for row in loaded("read", *point)] + loaded("copy", 100, 33, 250)
    rows.sort(key=lambda row: row["kernel"], reverse=True)  # as a spreadsheet might
    [picture] = pictures_of(save(tmp_path / "r.csv", rows)).values()
    assert picture.name == "latency-load-cpu"
    assert lines_of(picture) == [[point[1:] for point in reads], [(33, 250)]]
    assert {"read load", "copy load"} <= set(words_of(picture))
    assert layout_faults(picture) == []


def test_appended_runs_keep_each_chase_with_its_own_load(tmp_path):
    rows = loaded("read", 100, 40, 200, label="a") + loaded("read", 100, 20, 300, label="b")
    picture = pictures_of(save(tmp_path / "r.csv", rows))["latency-load-cpu"]
    assert lines_of(picture) == [[(40, 200)], [(20, 300)]]


def test_a_loads_rate_is_never_judged(tmp_path, report):
    def node(host, gbps):
        rows = [cpu("read", 40, host=host), *loaded("read", 50, gbps, 100, host=host)]
        return save(tmp_path / f"{host}.csv", rows)

    usual, throttled = node("a", 60), node("b", 10)
    assert report("outliers", usual, throttled).status == 0
    changes = parsed(report("compare", usual, throttled, "--format", "csv").out)
    assert [(row["unit"], row["verdict"]) for row in changes] == [("GB/s", "same"), ("ns", "same")]
    assert report("html", "--check", usual, throttled, "-o", tmp_path / "p.html").status == 0
    assert "<strong>40.00 GB/s</strong>" in (tmp_path / "p.html").read_text()


def test_a_load_with_wrong_data_still_fails(tmp_path, report):
    chase, load = loaded("read", 50, 20, 100)
    good, bad = (
        save(tmp_path / "a.csv", [chase, load]),
        save(tmp_path / "b.csv", [chase, load | FAILED]),
    )
    assert [report("outliers", bad).status, report("compare", good, bad).status] == [4, 4]
    assert "failed: element 7 is wrong" in words_of(pictures_of(bad)["cases"])
