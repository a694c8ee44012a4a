"""The node health check: a scheduler reads its exit status, and node_exporter its metrics."""

import csv
import os
import signal
import subprocess

import pytest
from batch_jobs import BUILD, SCRIPTS, rows_of, wait_until

SMALL = "--size 1M --samples 2"
# Its CPU has a virtual clock, so other work on this machine cannot change a verdict.
STEADY = f'SIM_GPUS=${{SIM_GPUS:-0}} exec "{BUILD}/polystream-steady" "$@" {SMALL}'
ANY_RATE = ("--min-gbps", "0.0001")
CPUS = sorted(os.sched_getaffinity(0))


@pytest.fixture
def metrics(tmp_path):
    """What an earlier, healthy check has left."""
    path = tmp_path / "node-exporter/health.prom"
    path.parent.mkdir()
    path.write_text("polystream_exit_status 0\n")
    return path


@pytest.fixture
def start(tmp_path, metrics, program):
    program("polystream-steady")

    def start_check(*arguments, program=STEADY, prefix=(), **variables):
        wrapper = tmp_path / "polystream"
        wrapper.write_text(f"#!/bin/sh\n{program}\n")
        wrapper.chmod(0o755)
        # As under a scheduler, there is no PATH.
        env = {
            "POLYSTREAM": str(wrapper),
            "POLYSTREAM_EXPECT": str(tmp_path / "good.csv"),
            "POLYSTREAM_METRICS": str(metrics),
            "POLYSTREAM_PAUSE": "0",
            **variables,
        }
        command = [*prefix, SCRIPTS / "health-check.sh", *arguments]
        return subprocess.Popen(command, cwd=tmp_path, env=env, umask=0o077, start_new_session=True)

    return start_check


@pytest.fixture
def check(start):
    return lambda *arguments, **options: start(*arguments, **options).wait(120)


def families_in(path):
    parser = pytest.importorskip("prometheus_client.parser")
    return {
        family.name: family for family in parser.text_string_to_metric_families(path.read_text())
    }


def published_status(metrics):
    """node_exporter runs as another user, and reads every file that it finds."""
    assert list(metrics.parent.iterdir()) == [metrics]
    assert metrics.stat().st_mode & 0o777 == 0o644
    families = families_in(metrics)
    assert len(families["polystream_last_run_timestamp_seconds"].samples) == 1
    (status,) = families["polystream_exit_status"].samples
    return status.value


def record_reference(path, factor):
    command = ["sh", "-c", STEADY, "sh", "--preset", "health", "--output", path]
    subprocess.run(command, env={}, check=True)
    rows = rows_of(path)
    for row in rows:
        for column, scale in (("gbps", factor), ("link_gbps", factor), ("seconds", 1 / factor)):
            row[column] = row[column] and float(row[column]) * scale
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


@pytest.mark.parametrize("arguments", ["", "--label x", "--label=--expect", "--tolerance 20"])
@pytest.mark.parametrize(("factor", "status"), [(1e-4, 0), (1e4, 4)])
def test_the_node_is_held_to_the_reference(check, tmp_path, metrics, arguments, factor, status):
    record_reference(tmp_path / "good.csv", factor)
    assert check(*arguments.split()) == status
    assert published_status(metrics) == status


@pytest.mark.parametrize(
    "floor", ["--min-gbps 20", "--MIN-GBPS=20", "--min-peak=70", "--Min-Peak 70", "--EXPECT=a.csv"]
)
def test_a_floor_replaces_the_reference(check, tmp_path, floor):
    assert check("--label", "x", *floor.split(), program='echo "$*" >arguments') == 0
    passed = (tmp_path / "arguments").read_text()
    assert passed.startswith(f"--preset health --label x {floor} --output ")


@pytest.mark.parametrize(
    ("options", "status"),
    [
        pytest.param({}, 2, id="no reference"),
        pytest.param({"POLYSTREAM": "not-installed"}, 127, id="no program"),
        pytest.param({"program": "exec sleep 60", "POLYSTREAM_TIMEOUT": "0.1"}, 124, id="hang"),
        pytest.param({"program": "kill -KILL $$"}, 137, id="killed"),
    ],
)
def test_a_check_that_measures_nothing_fails_in_the_metrics_too(check, metrics, options, status):
    assert check(**options) == status
    assert published_status(metrics) == status


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGKILL])
def test_killing_the_script_ends_the_check_and_shows_in_the_metrics(start, tmp_path, metrics, sent):
    program = "trap 'touch ended; exit 143' TERM; touch started; sleep 100 & wait"
    script = start(program=program)
    wait_until((tmp_path / "started").exists)
    assert metrics.read_text() == "polystream_exit_status 0\n"
    os.killpg(script.pid, sent)
    assert script.wait(60) != 0
    wait_until(lambda: (tmp_path / "ended").exists() and len(os.listdir(metrics.parent)) == 1)
    assert published_status(metrics) == 128 + sent


def answering(*statuses):
    """A program that gives these statuses in turn, and notes the arguments of each call."""
    return (
        'echo "$*" >>calls; '
        f"exit $(echo {' '.join(map(str, statuses))} | cut -d' ' -f$(wc -l <calls))"
    )


@pytest.mark.parametrize(
    ("answers", "if_unknown", "status"),
    [
        ([5, 0], "", 0),
        ([5, 4], "", 4),
        ([5, 5], "", 5),
        ([5, 5], "fail", 5),
        ([5, 5], "pass", 0),
        ([5, 4], "pass", 4),
        ([4], "pass", 4),
        ([3], "", 3),
    ],
)
def test_only_an_unknown_node_is_tried_again(check, tmp_path, metrics, answers, if_unknown, status):
    assert check(program=answering(*answers), POLYSTREAM_IF_UNKNOWN=if_unknown) == status
    assert len((tmp_path / "calls").read_text().splitlines()) == len(answers)
    if answers[-1] != 0:
        assert published_status(metrics) == answers[-1]


def test_a_mistyped_choice_for_unknown_nodes_is_named(check, metrics, capfd):
    assert check(*ANY_RATE, POLYSTREAM_IF_UNKNOWN="yes") == 2
    assert "not 'yes'" in capfd.readouterr().err
    assert published_status(metrics) == 2


@pytest.mark.parametrize(("option", "tries_kept"), [([], 1), (["--append"], 2)])
def test_the_second_try_may_write_the_callers_file(check, tmp_path, option, tries_kept):
    busy_at_first = f"({STEADY}) || exit; [ -e tried ] || {{ touch tried; exit 5; }}"
    assert check(*ANY_RATE, "--output", "kept.csv", *option, program=busy_at_first) == 0
    rows = [(row["on"], row["kernel"]) for row in rows_of(tmp_path / "kept.csv")]
    assert rows.count(("numa0", "triad")) == tries_kept


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_between_the_tries_ends_the_script(start, tmp_path, metrics, sent):
    (tmp_path / "sleep").write_text(
        "#!/bin/sh\n/bin/sleep 0.3; touch pausing; exec /bin/sleep 100\n"
    )
    (tmp_path / "sleep").chmod(0o755)
    script = start(program=answering(5, 0), PATH=str(tmp_path), POLYSTREAM_IF_UNKNOWN="pass")
    wait_until((tmp_path / "pausing").exists)
    script.send_signal(sent)
    assert script.wait(60) != 0
    wait_until(lambda: len(os.listdir(metrics.parent)) == 1)
    assert published_status(metrics) == 128 + sent
    assert len((tmp_path / "calls").read_text().splitlines()) == 1


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["--label", "rack 7"],
        ["--LABEL=a=b"],
        ["--Label", 'a "b" \\ $c\nd'],
        ["--label=--label"],
    ],
)
def test_a_crash_and_a_verdict_leave_the_same_series(check, metrics, arguments):
    """Or the crashes of two checks that share a folder would hide each other."""

    def series(**options):
        check(*ANY_RATE, *arguments, **options)
        families = families_in(metrics)
        kept = ("polystream_exit_status", "polystream_last_run_timestamp_seconds")
        return [(families[name].documentation, families[name].samples[0].labels) for name in kept]

    assert series(program="kill -KILL $$") == series()


def test_each_check_replaces_the_metrics_of_the_last(check, metrics):
    for label, floor, status in (("first", "0.0001", 0), ("second", "1000000", 4)):
        assert check("--min-gbps", floor, "--label", label) == status
    assert '"second"' in metrics.read_text()
    assert '"first"' not in metrics.read_text()


def test_metrics_go_through_a_symbolic_link(check, tmp_path, metrics):
    link = tmp_path / "link.prom"
    link.symlink_to(metrics)
    assert check(POLYSTREAM_METRICS=str(link)) == 2
    assert link.is_symlink()
    assert published_status(metrics) == 2


@pytest.mark.parametrize(("floor", "status"), [("0.0001", 0), ("1000000", 4)])
def test_a_node_without_node_exporter_is_still_judged(check, tmp_path, capfd, floor, status):
    absent = tmp_path / "absent/health.prom"
    assert check("--min-gbps", floor, POLYSTREAM_METRICS=str(absent)) == status
    assert "leaving no metrics" in capfd.readouterr().err


def test_an_epilog_checks_the_cores_that_slurmd_and_the_job_did_not_have(check, tmp_path):
    """The reference's rows match only at its own thread count."""
    record_reference(tmp_path / "good.csv", 1e-4)
    job = {"OMP_NUM_THREADS": "1", "OMP_THREAD_LIMIT": "1", "OMP_PLACES": f"{{{CPUS[0]}}}"}
    assert check(prefix=["taskset", "--cpu-list", str(CPUS[0])], **job) == 0


def test_an_epilog_checks_the_gpus_that_the_job_did_not_have(check, metrics):
    assert check(*ANY_RATE, SIM_GPUS="2", CUDA_VISIBLE_DEVICES="1") == 0
    assert 'on="gpu1"' in metrics.read_text()


@pytest.mark.skipif(len(CPUS) < 2, reason="needs two hardware threads")
def test_cores_that_cannot_be_had_are_reported(check, tmp_path, capfd):
    # In a cpuset, asking for more cores succeeds and changes nothing.
    (tmp_path / "taskset").symlink_to("/bin/true")
    confined = ["/usr/bin/taskset", "--cpu-list", str(CPUS[0])]
    assert check(*ANY_RATE, prefix=confined, PATH=str(tmp_path)) == 0
    assert f"only 1 of {os.cpu_count()} hardware threads" in capfd.readouterr().err
