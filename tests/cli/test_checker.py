"""The checker can fail. The faults strike only timed passes: see tests/faults.c."""

import pytest
from cpu_runs import ARRAYS, BRIEF, HELPED, HELPING, PASSIVE, RATES, TINY, column

SUMS = ("read", "dot")
IN_PLACE = ("update", "daxpy", "nstream")
EVERY_KERNEL = ("--kernel", "all", "--type", "double,float")


def failures(faulty, fault, *arguments, index=0):
    env = {"FAULT": fault, "FAULT_INDEX": index, **PASSIVE}
    rows = faulty.rows(*arguments, env=env, status=1)
    assert rows
    for row in rows:
        assert row["status"] == "failed", row["kernel"]
        assert not any(row[rate] for rate in RATES)
    return rows


def test_without_a_fault_the_same_build_passes(faulty):
    assert column(faulty.rows(*TINY, *EVERY_KERNEL), "status") == ["ok"] * 2 * len(ARRAYS)


@pytest.mark.parametrize("index, threads", [(0, 1), (2048, 2)])
@pytest.mark.parametrize("fault", ["corrupt", "nan", "skip"])
def test_one_bad_element_fails_every_kernel(faulty, fault, index, threads):
    shape = ("--elements", "2049", "--threads", threads)
    rows = failures(faulty, fault, *BRIEF, *EVERY_KERNEL, *shape, index=index)
    assert set(column(rows, "kernel")) == set(ARRAYS)
    for row in rows:
        if row["kernel"] in SUMS and fault == "skip":
            assert row["notes"].startswith("wrong data: the sum is ")
        else:
            array = "a" if row["kernel"] in SUMS else "z"
            assert row["notes"] == f"wrong data: 1 element in {array}, the first at index {index}"


@pytest.mark.parametrize("shape", [("--stride", "64"), ("--memory", "cpu+own")])
def test_the_bad_index_counts_through_the_whole_array(faulty, shape):
    (row,) = failures(faulty, "corrupt", *TINY, "--kernel", "add", *shape, index=2040)
    assert row["notes"].endswith("the first at index 2040")


def test_the_warm_up_does_not_satisfy_the_check(faulty):
    for row in failures(faulty, "idle", *TINY, *EVERY_KERNEL):
        assert ("the sum is 0" if row["kernel"] in SUMS else "first at index 0") in row["notes"]


def test_fewer_passes_than_counted_fail(faulty):
    for row in failures(faulty, "drop-pass", *TINY, *EVERY_KERNEL):
        _, _, done, _, wanted, _ = row["notes"].split()
        assert int(done) == int(wanted) - 1


def test_a_dropped_pass_shows_in_the_data_of_sums_and_in_place_kernels(faulty):
    rows = failures(faulty, "hide-dropped-pass", *TINY, "--kernel", ",".join(SUMS + IN_PLACE))
    assert all(note.startswith("wrong data") for note in column(rows, "notes"))


def test_a_failure_is_said_aloud_and_the_rest_still_runs(faulty):
    fault = {"FAULT": "nan", "FAULT_KERNEL": "copy"}
    result = faulty(*TINY, "--kernel", "add,copy,mul", "--csv", env=fault)
    assert column(result.rows, "status") == ["ok", "failed", "ok"]
    assert result.status == 1
    assert "copy on cpu" in result.stderr and "the first at index 0" in result.stderr


@pytest.mark.parametrize("fault", ["skip", "drop-pass"])
def test_lost_work_shows_when_threads_help_each_other(faulty, fault):
    env = {"FAULT": fault, "FAULT_INDEX": 400001, **HELPING}
    rows = faulty.rows(*BRIEF, *HELPED, "--kernel", "read,add,daxpy", env=env, status=1)
    assert column(rows, "status") == ["failed"] * 3


def test_an_input_that_went_wrong_is_filled_again_for_the_next_case(faulty):
    fault = {"FAULT": "corrupt", "FAULT_KERNEL": "read"}
    rows = faulty.rows(*TINY, "--kernel", "dot,read,dot", env=fault, status=1)
    assert column(rows, "kernel", "status")[-2:] == [("read", "failed"), ("dot", "ok")]


def test_an_interrupted_first_run_does_not_make_the_samples_short(faulty):
    (row,) = faulty.rows(*TINY, "--kernel", "read", env={"FAULT": "slow-start"})
    assert int(row["passes"]) > 1
