"""The Slurm scripts, unchanged, on the three emulated nodes of with-slurm.sh."""

import os
import re
import signal
import subprocess
import time

import pytest
from batch_jobs import (
    BUILD,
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
    wait_until,
)

pytestmark = [
    pytest.mark.slurm,
    # These tests submit and cancel jobs, so they must never meet a site's own cluster.
    pytest.mark.skipif("POLYSTREAM_TEST_SLURM" not in os.environ, reason="run make test-slurm"),
]


def slurm(*command, **options):
    return subprocess.run(
        command, stdout=subprocess.PIPE, text=True, check=True, timeout=60, **options
    ).stdout


def mpi_settings():
    """The site's part: which launch protocol its MPI speaks, and which network it has."""
    if "libmpich" in slurm("ldd", BUILD / "polystream-mpi"):
        return {"SLURM_MPI_TYPE": "pmi2", "UCX_TLS": "self,sm,tcp"}
    return {
        "SLURM_MPI_TYPE": "pmix",
        "OMPI_MCA_btl": "self,tcp",
        "OMPI_MCA_btl_tcp_if_include": "lo",
    }


def wait_for_status(job):
    deadline = time.monotonic() + 120
    while slurm("squeue", "--noheader", "--jobs", job):
        assert time.monotonic() < deadline, f"job {job} did not end"
        time.sleep(0.1)
    codes = re.findall(r" ExitCode=(\d+):(\d+)", slurm("scontrol", "show", "job", job))
    assert {killed_by for _, killed_by in codes} == {"0"}
    return max(int(status) for status, _ in codes)


@pytest.fixture
def submit(tmp_path):
    jobs = []

    def sbatch(script, arguments, *options, **variables):
        env = environment(**variables, **(mpi_settings() if script == "mpi" else {}))
        command = ["sbatch", "--parsable", *options, SCRIPTS / f"slurm-{script}.sh", *arguments]
        jobs.append(slurm(*command, cwd=tmp_path, env=env).strip())
        return jobs[-1]

    yield sbatch
    slurm("scancel", "--quiet", *jobs)
    for log in tmp_path.glob("*.out"):
        print(log.read_text())


def test_one_node_uses_all_its_cores_and_names_the_job(submit, tmp_path):
    job = submit("node", [*QUICK, "--label", "two words"], "--nodelist=n2")
    assert wait_for_status(job) == 0
    (row,) = rows_of(tmp_path / f"polystream-{job}.csv")
    assert (row["job_id"], row["node"], row["label"]) == (job, "n2", "two words")
    assert "triad" in (tmp_path / f"polystream-{job}.out").read_text()

    slurm(BUILD / "polystream", *QUICK, "--output", tmp_path / "direct.csv")
    assert row["threads"] == rows_of(tmp_path / "direct.csv")[0]["threads"]


def test_each_task_of_an_array_has_its_own_file(submit, tmp_path):
    job = submit("array", ["--backend", "host", "--size", "256K", "--samples", "2"])
    assert wait_for_status(job) == 0
    kernels = {}
    for task in "1234":
        rows = rows_of(tmp_path / f"polystream-{job}_{task}.csv")
        assert {row["job_id"] for row in rows} == {f"{job}_{task}"}
        kernels[task] = {row["kernel"] for row in rows}
    assert "latency" not in kernels["2"]
    assert kernels["4"] == {"latency"}


def test_an_array_task_beyond_the_presets_says_so(submit, tmp_path):
    job = submit("array", [], "--array=2", POLYSTREAM_PRESETS="quick")
    assert wait_for_status(job) == 2
    assert "task 2 has no preset" in (tmp_path / f"polystream-{job}_2.out").read_text()


@pytest.mark.parametrize(("nodes", "per_node"), [(["n1", "n2"], 1), (["n1", "n2"], 2), (["n3"], 2)])
def test_mpi_writes_every_rank_and_a_total(submit, tmp_path, nodes, per_node):
    where = [f"--nodes={len(nodes)}", f"--nodelist={','.join(nodes)}"]
    job = submit("mpi", QUICK, *where, f"--ntasks-per-node={per_node}")
    assert wait_for_status(job) == 0
    *ranks, total = rows_of(tmp_path / f"polystream-{job}.csv")
    expected = [(str(rank), nodes[rank // per_node]) for rank in range(len(nodes) * per_node)]
    assert [(row["rank"], row["node"]) for row in ranks] == expected
    assert (total["scope"], total["on"], total["status"]) == ("total", "all-ranks", "ok")


@pytest.fixture
def gpus_given(submit, tmp_path):
    """How many GPUs each node's step was given. A device cgroup would hide the others."""
    program = tmp_path / "count-gpus"
    program.write_text('#!/bin/sh\necho "${SLURM_GPUS_ON_NODE:-0}" >"$SLURMD_NODENAME.gpus"\n')
    program.chmod(0o755)

    def count(script, options):
        job = submit(script, [], *options.split(), POLYSTREAM=program, POLYSTREAM_MPI=program)
        assert wait_for_status(job) == 0
        return {path.stem: int(path.read_text()) for path in tmp_path.glob("*.gpus")}

    return count


@pytest.mark.parametrize(
    ("script", "options", "expected"),
    [
        ("node", "--nodelist=n2", {"n2": 3}),
        ("node", "--nodelist=n3", {"n3": 0}),
        ("node", "--nodelist=n1 --gpus-per-node=1", {"n1": 1}),
        ("array", "--nodelist=n1 --array=1", {"n1": 2}),
        ("array", "--nodelist=n1 --array=1 --gpus=1", {"n1": 1}),
        ("mpi", "--nodelist=n1,n2", {"n1": 2, "n2": 3}),
        ("mpi", "--nodelist=n1,n2 --gres=gpu:1", {"n1": 1, "n2": 1}),
        ("mpi", "--nodelist=n1,n2 --gpus-per-task=1", {"n1": 1, "n2": 1}),
    ],
)
def test_the_step_gets_all_gpus_or_those_that_were_asked_for(gpus_given, script, options, expected):
    assert gpus_given(script, options) == expected


def test_nodes_with_and_without_gpus_are_refused(submit, tmp_path):
    assert wait_for_status(submit("mpi", QUICK, "--nodelist=n1,n3")) == 2
    (log,) = tmp_path.glob("*.out")
    assert "some nodes have no GPU" in log.read_text()


@pytest.mark.parametrize("script", ["node", "mpi"])
def test_a_missed_floor_is_the_status_of_the_job(submit, script):
    assert wait_for_status(submit(script, [*QUICK, "--min-gbps", "1000000"])) in MISSED


@pytest.mark.parametrize("script", ["node", "mpi"])
def test_the_warning_before_the_time_limit_keeps_finished_rows(submit, tmp_path, script):
    job = submit(script, LONG_SWEEP)
    results = tmp_path / f"polystream-{job}.csv"
    wait_for_rows(results, 3)
    slurm("scancel", "--signal=USR1", job)
    assert wait_for_status(job) == 128 + signal.SIGUSR1
    assert_whole_rows(results, at_least=3)


@pytest.mark.parametrize(
    ("script", "options", "suffix", "rows_per_case"),
    [("node", [], "", 1), ("array", ["--array=1"], "_1", 1), ("mpi", [], "", 3)],
)
def test_a_requeued_job_resumes(submit, tmp_path, script, options, suffix, rows_per_case):
    job = submit(script, SHORT_SWEEP, *options, POLYSTREAM_PRESETS="cache") + suffix
    results = tmp_path / f"polystream-{job}.csv"
    wait_for_rows(results, rows_per_case)
    slurm("scontrol", "requeue", job)
    wait_until(lambda: slurm("squeue", "--noheader", "--states=PENDING", "--jobs", job))
    earlier = rows_of(results)
    log = tmp_path / f"polystream-{job}.out"
    earlier_log = log.read_text()
    # Slurm would hold the job for two minutes, since nodes refuse a job whose credential they have
    # just revoked. That goes by whole seconds, so two are enough.
    time.sleep(2)
    slurm("scontrol", "update", f"JobId={job}", "StartTime=now")
    assert wait_for_status(job) == 0
    assert_resumed(results, earlier, rows_per_case)
    assert log.read_text().startswith(earlier_log)


def test_the_health_check_as_an_epilog_leaves_the_cores_of_slurmd(tmp_path):
    health = f"{BUILD}/polystream --preset health --size 1M --samples 2 --min-gbps 0.0001"
    slurm(*health.split(), "--output", tmp_path / "good.csv")
    (tmp_path / "epilog").write_text(
        f"#!/bin/sh\n/usr/bin/nproc >inherited\n"
        f"export POLYSTREAM={BUILD}/polystream POLYSTREAM_METRICS=health.prom\n"
        f"exec {SCRIPTS}/health-check.sh --size 1M --samples 2 --min-gbps 0.0001\n"
    )
    (tmp_path / "epilog").chmod(0o755)
    slurm("sbatch", "--partition=reserved", "--wrap=true", cwd=tmp_path)
    wait_until((tmp_path / "health.prom").exists)
    metrics = (tmp_path / "health.prom").read_text()
    assert 'polystream_exit_status{preset="health"} 0\n' in metrics
    assert int((tmp_path / "inherited").read_text()) < len(os.sched_getaffinity(0))
    assert f'threads="{rows_of(tmp_path / "good.csv")[0]["threads"]}"' in metrics
