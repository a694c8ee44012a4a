"""The DRAM counter proof, against a stand-in for ncu."""

import pytest


def test_timed_launches_of_every_size_match_the_counted_bytes(arena):
    done = arena.run(
        "proof",
        "--kernel read,triad,update --size 256M,2G,default --random none --load none --keep-raw",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    rows = arena.rows("proof-*.csv")
    assert len(rows) == 9
    assert {(row["percent"], row["verdict"], row["passes"]) for row in rows} == {("100", "ok", "8")}
    (triad,) = (row for row in rows if (row["kernel"], row["size"]) == ("triad", "auto"))
    assert (triad["dram_read"], triad["dram_written"]) == (str(8 << 30), str(4 << 30))
    (start,) = arena.calls("ncu")
    assert "--clock-control none --cache-control none" in start["line"]
    assert "--variant tile" in start["line"]
    assert "==PROF==" in next(arena.output.glob("*-ncu.txt")).read_text()


def test_sizes_that_share_a_grid_are_profiled_apart(arena):
    assert arena.run("proof", "--kernel write --size 256M,2G").returncode == 0
    written = [row["dram_written"] for row in arena.rows("proof-*.csv")]
    assert written == [str(256 << 20), str(2 << 30)]


def test_missing_reads_fail_despite_surplus_writes_unless_flagged_in_cache(arena):
    assert arena.run("proof", "--kernel copy,read --size 1M,2G", "cached-copy").returncode == 1
    found = [(row["kernel"], row["percent"], row["verdict"]) for row in arena.rows("proof-*.csv")]
    assert found == [
        ("copy", "95", "in-cache"),
        ("copy", "95", "short"),
        ("read", "100", "in-cache"),
        ("read", "100", "ok"),
    ]


def test_by_default_l2_and_random_rows_are_proven_too(arena):
    done = arena.run("proof", "--kernel copy,update,triad")
    assert done.returncode == 0, done.stdout + done.stderr
    rows = arena.rows("proof-*.csv")
    assert {row["percent"] for row in rows} == {"100"}
    in_l2 = {row["kernel"] for row in rows if row["size"] == "L2" and row["dram_read"] == "0"}
    assert in_l2 == {"copy", "update", "triad", "latency"}
    at_random = {(row["kernel"], row["random"]) for row in rows if row["random"]}
    assert at_random == {(k, granule) for k in ("copy", "update") for granule in ("8", "512")}


@pytest.mark.parametrize(("fault", "percent"), [("cached-read", "90"), ("missed-read", "97")])
def test_bytes_from_l1_or_from_dram_are_not_l2s(arena, fault, percent):
    assert arena.run("proof", "--kernel read --size L2", fault).returncode == 1
    found = [(row["kernel"], row["percent"], row["verdict"]) for row in arena.rows("proof-*.csv")]
    assert found == [("read", percent, "short"), ("latency", "100", "ok")]


def test_a_small_granule_must_move_its_whole_sector(arena):
    assert (
        arena.run(
            "proof", "--kernel read --size default --load none", "whole-bytes-only"
        ).returncode
        == 1
    )
    found = [(row["random"], row["percent"]) for row in arena.rows("proof-*.csv")]
    assert found == [("", "100"), ("8", "25"), ("512", "100")]


@pytest.mark.parametrize(("fault", "percent", "status"), [("", "100", 0), ("weak-load", "90", 1)])
def test_the_counters_must_show_a_loads_rate(arena, fault, percent, status):
    done = arena.run("proof", "--kernel read,copy --size default --random none", fault)
    assert done.returncode == status, done.stdout + done.stderr
    loads = [(row["kernel"], row["percent"]) for row in arena.rows("proof-*.csv")[-2:]]
    assert loads == [("read", percent), ("copy", percent)]


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        ("no-counters", 1, "ERR_NVGPUCTRPERM"),
        ("scaled", 1, "not in bytes"),
        ("fail-copy", 1, "did not verify every case"),
        ("no-gpu", 3, "there is no gpu0"),
    ],
)
def test_no_evidence_is_no_proof(arena, fault, status, message):
    done = arena.run("proof", "--kernel copy,read --size 2G", fault)
    assert done.returncode == status
    assert message in done.stdout
