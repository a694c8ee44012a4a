"""No file that was asked for is lost, spoiled or unreadable."""

import json
import os
import resource
import stat

import pytest
from cpu_runs import ONE_ROW, TINY, column, limited, read_csv


@pytest.mark.parametrize("room", [6000, 7001])
def test_json_on_a_disk_that_fills_is_valid_and_has_the_rows_that_fit(polystream, tmp_path, room):
    path = tmp_path / "results.json"
    result = polystream(*TINY, "--output", path, preexec_fn=limited(resource.RLIMIT_FSIZE, room))
    document = json.loads(path.read_text())
    assert (result.status, document["exit_status"], str(path) in result.stderr) == (1, 1, True)
    assert 0 < len(document["rows"]) < 9
    assert room - path.stat().st_size < 1.1 * max(map(len, path.read_text().splitlines()))


def test_metrics_on_a_full_disk_leave_the_earlier_file(polystream, tmp_path):
    path = tmp_path / "node.prom"
    path.write_text("old\n")
    full = limited(resource.RLIMIT_FSIZE, 100)
    result = polystream(*ONE_ROW, "--output", path, "--force", preexec_fn=full)
    assert (result.status, str(path) in result.stderr) == (1, True)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old\n", [path])


@pytest.mark.parametrize("how", ["--force", "--append"])
@pytest.mark.parametrize("name", ["good.csv", "link.csv"])
def test_the_reference_cannot_be_the_output(polystream, tmp_path, name, how):
    good = tmp_path / "good.csv"
    good.write_text(before := polystream(*ONE_ROW, "--csv").stdout)
    (tmp_path / "link.csv").symlink_to(good)
    result = polystream(*ONE_ROW, "--expect", good, "--output", tmp_path / name, how)
    assert (result.status, good.read_text()) == (2, before)
    assert "is the --expect file" in result.stderr


def test_every_output_is_written(polystream, tmp_path):
    names = ("a.csv", "b.csv", "a.json", "a.prom", "a.txt")
    result = polystream(*ONE_ROW, *(f"--output={name}" for name in names), cwd=tmp_path)
    assert (result.status, result.stderr) == (0, "")
    (row,) = read_csv(tmp_path / "a.csv")
    assert read_csv(tmp_path / "b.csv") == [row]
    rows = json.loads((tmp_path / "a.json").read_text())["rows"]
    assert column(rows, "gbps") == [float(row["gbps"])]
    assert f"}} {row['gbps']}\n" in (tmp_path / "a.prom").read_text()
    assert "\ntriad " in (tmp_path / "a.txt").read_text()


def test_a_bad_output_costs_the_others_nothing(polystream, tmp_path):
    (tmp_path / "old.csv").write_text("precious\n")
    outputs = ("--output=old.csv", "--output=new.json", "--output=missing/a.csv", "--force")
    assert polystream(*ONE_ROW, *outputs, cwd=tmp_path).status == 1
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {"old.csv": "precious\n"}


def test_an_output_that_fills_does_not_stop_the_others(polystream, tmp_path):
    path = tmp_path / "a.json"
    result = polystream(*TINY, "--format", "prometheus", "--output=/dev/full", "--output", path)
    document = json.loads(path.read_text())
    assert (result.status, len(document["rows"])) == (1, 9)


def test_an_output_that_fills_in_a_burn_in_is_reported_at_once(polystream, tmp_path):
    burn_in = (*TINY[:2], *TINY[4:], "--time", 86400, "--interval", 0.02)
    outputs = ("--output", tmp_path / "a.prom", "--output", tmp_path / "a.csv")
    with polystream.start(
        *burn_in, *outputs, preexec_fn=limited(resource.RLIMIT_FSIZE, 1800)
    ) as run:
        said = run.stderr.readline().decode()
        run.kill()
    assert f"cannot write {tmp_path / 'a.csv'}: " in said


def older_file(polystream, path, last_column):
    """A file whose header ends where that of an earlier release does."""
    header = polystream(*ONE_ROW, "--csv").stdout.splitlines()[0]
    path.write_text(header[: header.index(f",{last_column},")] + f",{last_column}\n")
    return path.read_text()


@pytest.mark.parametrize(
    "options, lacking",
    [
        ("--kernel read --interval 1", "elapsed_s"),
        ("--kernel read --random 64", "random"),
        ("--kernel latency --load read", "load"),
    ],
)
def test_a_file_without_room_for_a_run_is_refused_first(polystream, tmp_path, options, lacking):
    old, other = tmp_path / "old.csv", tmp_path / "other.json"
    before = older_file(polystream, old, "pcie_width")
    other.write_text("precious")
    outputs = ("--output", other, "--force", "--output", old, "--append")
    result = polystream("--on", "cpu", "--time", 86400, *options.split(), *outputs)
    assert (result.status, old.read_text(), other.read_text()) == (1, before, "precious")
    assert f"from before the column {lacking}, " in result.stderr


@pytest.mark.parametrize("last_column", ["pcie_width", "launch"])
def test_an_older_file_takes_the_rows_of_parts(never_starved, tmp_path, last_column):
    path = tmp_path / "old.csv"
    older_file(never_starved, path, last_column)
    assert never_starved(*ONE_ROW, "--min-gbps", 1e8, "--output", path, "--append").status == 4
    assert set(column(read_csv(path), "scope", "status")) == {("job", "slow"), ("part", "slow")}


@pytest.mark.parametrize("other", ["a.csv", "./a.csv", "link.csv"])
@pytest.mark.parametrize("exists", [False, True])
def test_one_file_cannot_be_two_outputs(polystream, tmp_path, other, exists):
    if exists:
        (tmp_path / "a.csv").write_text("precious\n")
    (tmp_path / "link.csv").symlink_to("a.csv")
    result = polystream(*ONE_ROW, "--output=a.csv", "--output", other, "--force", cwd=tmp_path)
    assert (result.status, "is given twice" in result.stderr) == (2, True)


@pytest.mark.parametrize("exists", [False, True])
def test_metrics_go_through_a_link_and_anyone_may_read_them(polystream, tmp_path, exists):
    target = tmp_path / "collector" / "node.prom"
    target.parent.mkdir()
    if exists:
        target.write_text("old\n")
    link = tmp_path / "link.prom"
    link.symlink_to("collector/node.prom")
    result = polystream(*ONE_ROW, "--output", link, "--force", preexec_fn=lambda: os.umask(0o077))
    assert (result.status, link.is_symlink()) == (0, True)
    assert "\npolystream_gbps{" in target.read_text()
    assert stat.S_IMODE(target.stat().st_mode) == 0o644
