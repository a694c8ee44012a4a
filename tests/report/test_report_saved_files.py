"""The files that tests/cli/test_expect.py gives to --expect, given to polystream-report."""

import pytest
from saved_files import RATES, RUN, SAVED, SPOILED, as_csv, with_rate, write

from polystream_report.reading.files import load
from polystream_report.schema import KEYS


@pytest.fixture(scope="module")
def good(polystream):
    return [with_rate(row, rate) for row, rate in zip(polystream.rows(*RUN), RATES)]


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_file_gives_the_same_keys_and_rates(tmp_path, good, form):
    clean, saved = (
        sorted(load([write(tmp_path / "r.csv", text)]).rows[["value", *KEYS]].to_numpy().tolist())
        for text in (as_csv(good), SAVED[form](good))
    )
    assert saved == clean
    assert [row[0] for row in saved] == sorted(RATES)


@pytest.mark.parametrize("form", SPOILED)
def test_a_spoiled_file_is_refused_with_the_cause(tmp_path, report, good, form):
    outcome = report("outliers", write(tmp_path / "bad.csv", SPOILED[form].content(good)))
    assert (outcome.status, outcome.out) == (1, "")
    assert SPOILED[form].report_says in outcome.err and "bad.csv" in outcome.err
