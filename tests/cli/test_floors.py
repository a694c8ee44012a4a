"""--min-gbps and --min-peak. A slow sample here is a jump of the clock, so no test waits."""

from cpu_runs import ONE_ROW, TINY, column, flags, synthetic, sysroot
from nodes import jobs, report, verdicts

# Far under any real rate, and far over that of a sample that the fault has slowed.
FLOOR = ("--min-gbps", "0.0001")


def test_there_is_no_built_in_floor(faulty):
    (row,) = faulty.rows(*ONE_ROW, env={"FAULT": "slow"})
    assert (row["status"], row["floor_gbps"]) == ("ok", "")


def test_a_starved_row_under_the_floor_is_slow_and_its_part_unknown(faulty):
    fault = {"FAULT": "slow", "FAULT_KERNEL": "copy"}
    rows = faulty.rows(*TINY, "--kernel", "read,copy,add", *FLOOR, env=fault, status=5)
    assert set(verdicts(rows).values()) == {"unknown"}
    rows = jobs(rows)
    assert column(rows, "status", "floor_gbps") == [(s, "0.0001") for s in ("ok", "slow", "ok")]
    assert 0 < float(rows[1]["gbps"]) < 0.0001
    assert "under the floor of 0.0001 GB/s" in rows[1]["notes"]


def test_the_median_decides(faulty):
    (row,) = jobs(faulty.rows(*ONE_ROW, "--samples", "3", *FLOOR, env={"FAULT": "slow-sample"}))
    assert float(row["gbps_worst"]) < float(row["floor_gbps"]) < float(row["gbps"])
    assert (row["status"], "noisy" in flags(row)) == ("ok", True)


def test_one_more_try_comes_before_a_row_is_slow(faulty):
    (row,) = jobs(faulty.rows(*ONE_ROW, *FLOOR, env={"FAULT": "slow-try"}))
    assert (row["status"], row["samples"]) == ("ok", "2")
    assert float(row["gbps_worst"]) > float(row["floor_gbps"])


def test_a_floor_on_bandwidth_leaves_latency_alone(polystream):
    rows = jobs(polystream(*ONE_ROW, "--kernel", "latency", "--min-gbps", "1e8GB/s", "--csv").rows)
    assert column(rows, "status") == ["slow", "ok"]


def test_min_peak_is_status_3_if_it_could_check_nothing(polystream):
    result = polystream(*ONE_ROW, "--min-peak", "80%", "--csv")
    assert (result.status, "could check no row" in result.stderr) == (3, True)
    assert "unchecked by --min-peak" in result.rows[0]["notes"]
    assert "no-reference" in result.rows[1]["findings"]


def test_a_floor_may_be_in_streams_unit(polystream):
    (row,) = jobs(polystream.rows(*ONE_ROW, "--min-gbps", "2MB/s"))
    assert row["floor_gbps"] == "0.002"


def test_a_floor_that_checks_nothing_does_not_pass(polystream):
    result = polystream(*TINY, "--kernel", "latency", *FLOOR)
    assert (result.status, "--min-gbps could check no row" in result.stderr) == (3, True)


def test_time_spent_off_the_cores_is_named(faulty):
    (row,) = faulty.rows(*ONE_ROW, env={"FAULT": "slow"})
    assert "kept the threads off their cores, so the figure is too low" in row["notes"]


def test_a_health_check_whose_rates_are_all_starved_is_unknown(faulty):
    check = ("--preset", "health", "--size", "64K", "--threads", 1, "--samples", 2)
    result = faulty(*check, env={"FAULT": "no-core"})
    assert (result.status, result.stdout.splitlines()[-1][:13]) == (5, "UNKNOWN: numa")
    assert faulty(*check, *FLOOR, env={"FAULT": "no-core"}).status == 0


def test_a_starved_latency_is_too_high(faulty):
    chase = ("--on", "cpu", "--kernel", "latency", "--size", "64K", "--samples", 3)
    (row,) = faulty.rows(*chase, env={"FAULT": "no-core"})
    assert "kept the threads off their cores, so the figure is too high" in row["notes"]


def test_one_busy_core_is_named_though_the_others_do_its_work(faulty, tmp_path):
    two_cores = {**synthetic("package:1 core:2 pu:1"), **sysroot(tmp_path)}
    shape = ("--kernel", "read", "--size", "64M", "--threads", 2, "--samples", 3)
    (row,) = faulty.rows("--on", "cpu", *shape, env={**two_cores, "FAULT": "busy-core"})
    assert "kept the threads off their cores" in row["notes"]
    assert "starved" in row["findings"].split()


def test_the_page_fails_a_run_whose_floor_checked_nothing(polystream, tmp_path):
    path = tmp_path / "run.csv"
    assert polystream(*ONE_ROW, "--min-peak", "80", "--output", path).status == 3
    page = ("html", "--check", "--max-pictures", 0, path, "-o", tmp_path / "page.html")
    assert report(*page)[0] == 4
    assert "could check no row" in (tmp_path / "page.html").read_text()
