"""From lists to cases, and from cases to an exit status."""

import itertools
import time

import pytest
from cpu_runs import ARRAYS, BRIEF, MIB, ONE_ROW, TINY, column, planned, planned_bytes

NO_SUCH_NODE = ("--memory", "cpu,numa999")
UNREACHABLE_FLOOR = ("--min-gbps", "1e8")


@pytest.mark.portable
def test_the_default_is_nine_kernels_in_double_on_the_cpu(polystream):
    rows = polystream.rows("--size", "16K", "--samples", "2", "--threads", "1")
    assert column(rows, "kernel") == list(ARRAYS)[:9]
    assert column(rows, "case") == [str(number) for number in range(1, 10)]
    assert set(column(rows, "on", "backend", "type", "scope")) == {("cpu", "host", "double", "job")}


def test_a_run_is_the_product_of_its_lists(polystream):
    lists = ("--kernel", "read,add", "--type", "float,double", "--size", "8K")
    assert column(polystream.rows(*TINY, *lists), "kernel", "type", "size") == list(
        itertools.product(["read", "add"], ["float", "double"], ["16384", "8192"])
    )


@pytest.mark.parametrize(
    "kernel, option, values",
    [
        ("read", "stores", "normal,streaming"),
        ("memcpy", "isa", "portable,auto"),
        ("memcpy", "stride", "64,128"),
        ("latency", "type", "float,double"),
    ],
)
def test_an_option_multiplies_only_the_jobs_that_it_reaches(polystream, kernel, option, values):
    rows = polystream.rows(*TINY, "--kernel", f"{kernel},copy", f"--{option}", values)
    assert column(rows, "kernel") == [kernel, "copy", "copy"]
    assert (rows[0]["status"], rows[0][option]) == ("ok", "")


@pytest.mark.parametrize(
    "line, cause",
    [
        ("--kernel triad --load copy", "only for latency"),
        ("--migrate prefetch", "--backend managed"),
        ("--preset quick --advise read-mostly", "--backend managed"),
        ("--on cpu --launch graph", "only for a GPU"),
        ("--backend host --blocks 8", "a GPU"),
        ("--on cpu --lock-clocks", "a GPU"),
        ("--on gpu0 --isa portable", "the CPU"),
        ("--on gpu0 --threads 1", "bandwidth kernels"),
        ("--on gpu0 --kernel memcpy --threads 2", "bandwidth kernels"),
        ("--on gpu0 --lock-memory", "host or pinned"),
        ("--kernel latency --threads 2", "bandwidth kernels"),
        ("--kernel latency --random 64", "read to nstream"),
        ("--kernel latency --load-percent 50", "under --load"),
        ("--kernel read --stores streaming", "kernels that store"),
        ("--stride 64 --isa portable", "no stride"),
        ("--kernel read --from cpu --to numa0", "an output array"),
        ("--from cpu --to cpu --memory numa0", "neither --from nor --to"),
        ("--on cpu --variant tile-256", "that variant"),
    ],
)
def test_an_option_that_reaches_no_job_is_refused(sim, line, cause):
    result = sim(*line.split(), "--dry-run")
    assert (result.status, result.stdout) == (2, "")
    option = [word for word in line.split() if word.startswith("--")][-1]
    assert result.stderr.startswith(f"polystream: {option}")
    assert "reaches no job" in result.stderr
    assert cause in result.stderr


def test_each_variant_of_a_list_must_reach_a_job(sim):
    result = sim("--on", "cpu", "--variant", "scalar,tile-256", "--dry-run")
    assert result.status == 2
    assert "--variant tile-256 reaches no job" in result.stderr


@pytest.mark.parametrize("option", ["--launch=graph", "--block-size=128"])
def test_an_option_for_jobs_that_only_this_machine_lacks_is_status_3(polystream, sim, option):
    quick = ("--kernel", "read", "--size", "16K", "--samples", "2", option)
    result = polystream(*quick, "--csv")
    assert (result.status, column(result.rows, "status")) == (3, ["ok", "skipped"])
    assert f"nothing was measured for {option.replace('=', ' ')}" in result.stderr
    assert sim(*quick, "--dry-run").status == 0


def test_latency_takes_the_one_thread_that_it_runs_on(polystream):
    assert column(polystream.rows(*TINY, "--kernel", "latency"), "threads") == ["1"]


def test_a_kernel_with_no_array_in_a_typed_place_is_skipped(polystream):
    rows = polystream.rows(*TINY, "--kernel", "read,write", "--from", "cpu", status=3)
    assert column(rows, "status") == ["ok", "skipped"]
    assert rows[1]["notes"] == "write has no array that --from places"
    # The default kernels were not asked for by name.
    assert column(polystream.rows(*TINY, "--from", "cpu"), "status").count("skipped") == 1


@pytest.mark.parametrize("lacking", [("--on", "gpu0"), ("--on", "numa999"), ("--size", "1P")])
def test_a_typed_value_with_no_result_is_status_3_and_the_rest_runs(polystream, lacking):
    result = polystream(*ONE_ROW, *lacking, "--csv")
    assert (result.status, column(result.rows, "status")) == (3, ["ok", "skipped"])
    assert f"nothing was measured for {lacking[0]} " in result.stderr
    assert result.rows[1]["notes"] in result.stderr
    assert result.rows[1]["gbps"] == ""


def test_a_combination_that_cannot_run_does_not_fail_the_run(polystream):
    rows = polystream.rows(*ONE_ROW, "--size", "64K", "--stride", "8,32K")
    assert column(rows, "status") == ["ok", "ok", "skipped", "ok"]


def test_status_3_when_nothing_ran(polystream):
    result = polystream("--preset", "links", "--csv")
    assert (result.status, result.rows) == (3, [])
    assert "nothing could run" in result.stderr


def test_1_outranks_3_and_3_outranks_4(never_starved, faulty):
    slow = (*ONE_ROW, "--kernel", "copy", *UNREACHABLE_FLOOR)
    assert never_starved(*slow).status == 4
    assert faulty(*slow, *NO_SUCH_NODE).status == 3
    assert faulty(*slow, *NO_SUCH_NODE, env={"FAULT": "nan", "FAULT_KERNEL": "copy"}).status == 1


def test_order_does_not_matter(polystream):
    """Later cases reuse the arrays of earlier ones."""
    kernels = ["hexad", "latency", "read", "update", "memcpy", "dot", "write", "daxpy"]
    outcome = ("kernel", "status", "bytes", "elements", "threads", "page_bytes")

    def run(names):
        return column(polystream.rows(*TINY, "--kernel", ",".join(names)), *outcome)

    alone = [run([kernel])[0] for kernel in kernels]
    assert run(kernels) == alone
    assert run(kernels[::-1]) == alone[::-1]


def test_sampling_by_count_by_time_and_until_steady(polystream):
    arguments = ("--on", "cpu", "--kernel", "read", "--size", "16K", "--threads", "1")
    assert polystream.rows(*arguments, "--samples", "7")[0]["samples"] == "7"
    assert 3 <= int(polystream.rows(*arguments)[0]["samples"]) <= 200
    started = time.monotonic()
    assert polystream.rows(*arguments, "--time", "0.4s")[0]["status"] == "ok"
    assert time.monotonic() - started >= 0.4


def test_a_dry_run_gives_each_case_its_memory_and_writes_nothing(polystream, tmp_path):
    arguments = (*BRIEF, "--kernel", "write,triad,update", "--size", "3M")
    lines = planned(polystream, *arguments, "--output", tmp_path / "results.csv")
    assert [planned_bytes(line) for line in lines] == [(3 * MIB, n * MIB) for n in (3, 9, 3)]
    assert not list(tmp_path.iterdir())


def test_a_dry_run_lists_100000_cases(polystream):
    lines = planned(polystream, *BRIEF, "--kernel", "read,copy", "--elements", "1..50000:+1")
    assert len(lines) == 100000
    assert lines[-1].split()[:2] == ["100000", "copy"]


def test_a_plan_past_the_limit_is_refused(polystream):
    result = polystream("--elements", "1..900000:+1", "--threads", "1..4096:+1", "--kernel", "all")
    assert (result.status, result.stdout) == (2, "")
    assert "limit of 1000000 cases" in result.stderr
