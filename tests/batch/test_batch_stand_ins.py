"""The PBS and LSF scripts, given the variables and signals that those schedulers give a job."""

import os
import signal
import subprocess
import time

import pytest
from batch_jobs import (
    LONG_SWEEP,
    MISSED,
    QUICK,
    SCRIPTS,
    SHORT_SWEEP,
    assert_resumed,
    assert_whole_rows,
    environment,
    rows_of,
    wait_for_rows,
)

JOB_IDS = {"pbs": "71.head", "lsf": "72"}


@pytest.fixture
def start(tmp_path):
    jobs = []

    def start_job(scheduler, arguments, **variables):
        # PBS starts a job in the home folder, LSF where it was submitted.
        home = tmp_path / "home"
        home.mkdir(exist_ok=True)
        folder, given = {
            "pbs": (home, {"PBS_JOBID": JOB_IDS["pbs"], "PBS_O_WORKDIR": str(tmp_path)}),
            "lsf": (tmp_path, {"LSB_JOBID": JOB_IDS["lsf"], "LSB_JOBINDEX": "0"}),
        }[scheduler]
        env = environment(POLYSTREAM_ARGS=" ".join(arguments), **given | variables)
        jobs.append(subprocess.Popen([SCRIPTS / f"{scheduler}.sh"], cwd=folder, env=env))
        return jobs[-1]

    yield start_job
    for job in jobs:
        job.kill()
        job.wait()


@pytest.mark.parametrize("scheduler", JOB_IDS)
def test_a_job_writes_its_own_file_where_it_was_submitted(start, tmp_path, scheduler):
    assert start(scheduler, QUICK).wait(60) == 0
    (row,) = rows_of(tmp_path / f"polystream-{JOB_IDS[scheduler]}.csv")
    assert (row["job_id"], row["kernel"], row["status"]) == (JOB_IDS[scheduler], "triad", "ok")


@pytest.mark.parametrize("scheduler", JOB_IDS)
def test_the_job_ends_with_the_status_of_polystream(start, scheduler):
    assert start(scheduler, [*QUICK, "--min-gbps", "1000000"]).wait(60) in MISSED


@pytest.mark.parametrize(("scheduler", "sent"), [("pbs", signal.SIGTERM), ("lsf", signal.SIGUSR1)])
def test_the_signal_at_the_time_limit_keeps_finished_rows(start, tmp_path, scheduler, sent):
    results = tmp_path / f"polystream-{JOB_IDS[scheduler]}.csv"
    job = start(scheduler, LONG_SWEEP)
    wait_for_rows(results, 2)
    job.send_signal(sent)
    assert job.wait(60) == 128 + sent
    assert_whole_rows(results, at_least=2)


@pytest.mark.parametrize("scheduler", JOB_IDS)
def test_a_job_that_is_run_again_resumes(start, tmp_path, scheduler):
    results = tmp_path / f"polystream-{JOB_IDS[scheduler]}.csv"
    job = start(scheduler, SHORT_SWEEP)
    wait_for_rows(results, 2)
    job.kill()
    job.wait(60)
    earlier = rows_of(results)
    assert start(scheduler, SHORT_SWEEP).wait(60) == 0
    assert_resumed(results, earlier)


@pytest.mark.parametrize("scheduler", JOB_IDS)
def test_the_old_file_of_a_reused_id_is_neither_resumed_nor_replaced(start, tmp_path, scheduler):
    results = tmp_path / f"polystream-{JOB_IDS[scheduler]}.csv"
    assert start(scheduler, QUICK).wait(60) == 0
    earlier, then = results.read_text(), time.time() - 8 * 24 * 3600
    os.utime(results, (then, then))
    assert start(scheduler, QUICK).wait(60) in (1, 2)
    assert results.read_text() == earlier


def test_the_thread_count_that_pbs_sets_does_not_shrink_the_run(start, tmp_path):
    assert start("pbs", QUICK, OMP_NUM_THREADS="1").wait(60) == 0
    assert start("lsf", QUICK).wait(60) == 0
    threads = [rows_of(path)[0]["threads"] for path in tmp_path.glob("*.csv")]
    assert threads[0] == threads[1]


def test_each_element_of_an_lsf_array_has_its_own_file(start, tmp_path):
    for index in "12":
        assert start("lsf", QUICK, LSB_JOBINDEX=index).wait(60) == 0
    names = sorted(path.name for path in tmp_path.glob("*.csv"))
    assert names == ["polystream-72_1.csv", "polystream-72_2.csv"]


def test_pbs_is_asked_for_the_whole_host():
    """`excl` would reserve one vnode, and a host may have one per socket."""
    assert "\n#PBS -l place=exclhost\n" in (SCRIPTS / "pbs.sh").read_text()
