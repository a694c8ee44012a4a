"""--expect: a floor per row, from a CSV that may have been through a spreadsheet."""

import pytest
from cpu_runs import column
from nodes import jobs, verdicts
from saved_files import RATES, RUN, SAVED, SPOILED, as_csv, changed, filled, with_rate, write

FLOORS = pytest.approx([0.9 * rate for rate in RATES], rel=1e-5)


@pytest.fixture(scope="module")
def good(polystream):
    """Rows of a machine that is slower than any that runs the tests."""
    return [with_rate(row, rate) for row, rate in zip(polystream.rows(*RUN), RATES)]


@pytest.fixture
def expect(polystream, tmp_path):
    def run(content, *arguments):
        path = write(tmp_path / "good.csv", content)
        return polystream(*RUN, "--csv", "--expect", path, *arguments)

    return run


def floors(result):
    assert result.status == 0, result.stderr
    return [float(floor) for floor in column(jobs(result.rows), "floor_gbps")]


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_file_gives_the_same_floors(expect, good, form):
    assert floors(expect(SAVED[form](good))) == FLOORS


@pytest.mark.parametrize("form", SPOILED)
def test_a_spoiled_file_is_refused_with_the_cause(expect, good, form):
    result = expect(SPOILED[form].content(good))
    assert (result.status, result.stdout) == (2, "")
    assert SPOILED[form].expect_says in result.stderr and "good.csv" in result.stderr


def test_a_sound_file_may_still_be_no_reference(expect, good):
    for content, cause in (
        (as_csv(filled(good, "status", "failed")), "it has no measured row"),
        (b"\n" * (2**26 + 1), "limit of 64 MiB"),
    ):
        result = expect(content)
        assert (result.status, cause in result.stderr) == (2, True)


def test_a_json_file_is_no_reference(polystream, expect):
    result = expect(polystream(*RUN, "--format", "json").stdout)
    assert (result.status, "needs a CSV" in result.stderr) == (2, True)


def test_a_missing_file_is_named(polystream):
    result = polystream(*RUN, "--expect", "absent.csv")
    assert (result.status, "absent.csv: No such file" in result.stderr) == (2, True)


@pytest.mark.parametrize("tolerance, share", [("0", 1), ("25%", 0.75)])
def test_tolerance(expect, good, tolerance, share):
    result = expect(as_csv(good), "--tolerance", tolerance)
    assert floors(result) == pytest.approx([share * rate for rate in RATES])


def test_only_the_row_under_its_floor_is_slow(expect, good):
    result = expect(as_csv([*good[:3], with_rate(good[3], 1e8)]))
    assert column(jobs(result.rows), "status") == ["ok", "ok", "ok", "slow"]
    assert result.status == (5 if "starved" in result.rows[3]["findings"] else 4)


def test_repeated_rows_give_their_median(expect, good):
    outliers = [with_rate(row, rate) for row in good for rate in (1e-9, 1e8)]
    assert floors(expect(as_csv(outliers + good))) == FLOORS


def test_a_row_that_this_run_lacks_is_status_3(expect, good):
    gpu = {"on": "gpu7", "joined": "gpu7", "from": "gpu7", "backend": "device", "threads": ""}
    result = expect(as_csv([*good, {**good[0], **gpu}]))
    assert (result.status, verdicts(result.rows)) == (3, {"gpu7": "missing"})
    assert "the --expect file has: read on gpu7" in result.stderr


def test_fewer_threads_than_the_good_machine_is_status_3(expect, good):
    result = expect(as_csv(changed(good, ["threads"], lambda _: "64")))
    assert (result.status, "64 threads" in result.stderr) == (3, True)


def test_a_row_that_the_file_lacks_is_noted(expect, good):
    result = expect(as_csv(good[1:]))
    assert result.status == 0
    assert "unchecked by --expect" in result.rows[0]["notes"]
