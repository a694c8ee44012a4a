"""Alternation, the statistics, and what happens when something is missing or fails."""

import pytest


def test_rounds_alternate_on_the_same_cpu_and_give_the_median_ratio(arena):
    done = arena.run("compare", "--suite gpu-cub,cpu-stream --kernel add --threads 1 --rounds 3")
    assert done.returncode == 0
    calls = arena.calls()[-6:]
    ours, peer = "polystream", "stream"
    assert [call["name"] for call in calls] == [ours, peer, peer, ours, ours, peer]
    assert len({cpu for call in calls for cpu in call["cpus"]}) == 1
    assert {row["device"] for row in arena.rows("*-rounds.csv")} == {"Stand-in CPU", "Stand-in GPU"}
    assert max(map(len, done.stdout.split("\n\n")[1].splitlines())) <= 80


def test_five_rounds_by_default_with_spreads_and_wall_time(arena):
    arena.run("compare", "--suite cpu-likwid --kernel update", "drift")
    rate, wall = arena.rows("*-ratios.csv")
    expected = {"rounds": "5", "value": "100", "spread_percent": "30", "peer_value": "80"}
    expected |= {"peer_spread_percent": "0", "ratio": "1.25", "ratio_min": "1.125"}
    assert expected.items() <= rate.items()
    assert (wall["item"], wall["unit"]) == ("wall time", "s")
    rounds = [row for row in arena.rows("*-rounds.csv") if row["item"] == "update"]
    ours = [row["value"] for row in rounds if row["program"] == "polystream"]
    assert ours == ["120", "90", "100", "120", "90"]


def test_a_peer_that_fails_is_dropped_and_the_rest_is_kept(arena):
    done = arena.run("compare", "--suite gpu-babelstream,link-latency", "crash-babelstream")
    assert done.returncode == 1
    assert "out of memory" in done.stdout
    assert len(arena.calls("cuda-stream")) == 2
    rounds = {(row["suite"], row["rounds"]) for row in arena.rows("*-ratios.csv")}
    assert rounds == {("gpu-babelstream", "1"), ("link-latency", "5")}


@pytest.mark.parametrize(
    ("suite", "fault", "message", "kept"),
    [
        ("cpu-stream", "float-stream", "built for doubles", 0),
        ("cpu-stream", "invalid-stream", "did not validate", 0),
        ("cpu-stream", "fail-add", "add has both figures in 0 rounds", 4),
        ("link-latency", "fail-latency", "1 wrong element", 0),
        ("link-one-way", "waive-host_to_device_memcpy_ce", "memcpy up has both figures in 0", 4),
    ],
)
def test_a_doubtful_figure_is_never_compared(arena, suite, fault, message, kept):
    done = arena.run("compare", f"--suite {suite} --rounds 1", fault)
    assert done.returncode == 1
    assert message in done.stdout
    lines = [line for file in arena.output.glob("*-ratios.csv") for line in file.open()]
    assert len(lines[1:]) == kept


def test_suites_that_cannot_run_are_skipped_unless_named(arena):
    (arena.programs / "likwid-bench").unlink()
    done = arena.run("compare", "--rounds 1", "no-gpu")
    assert done.returncode == 0
    assert {row["suite"] for row in arena.rows("*-ratios.csv")} - {"cpu-loaded"} == {
        "cpu-stream",
        "cpu-latency",
        "cpu-repeat",
        "cpu-random",
    }
    named = arena.run("compare", "--suite cpu")
    assert named.returncode == 2
    assert "cpu-likwid needs likwid-bench" in named.stderr


def test_nothing_to_compare_is_not_success(arena):
    assert arena.run("compare", "--suite cpu-stream --kernel hexad").returncode == 3


def test_a_second_run_overwrites_nothing(arena):
    for _ in range(2):
        arena.run("compare", "--suite link-latency --rounds 1")
    assert len(list(arena.output.iterdir())) == 4


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--rounds 0", "whole number"),
        ("--kernel triade", "'triade' is none of"),
        ("--suite disk", "'disk' is none of"),
        ("--threads 100000", "hardware threads are allowed"),
        ("--stream missing", "not a program"),
        ("--peers missing", "not a folder"),
    ],
)
def test_bad_options_name_their_cause(arena, line, message):
    done = arena.run("compare", line)
    assert (done.returncode, arena.calls()) == (2, [])
    assert message in done.stderr
