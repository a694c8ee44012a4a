"""The table for people."""

import os
import re

import pytest
from cpu_runs import BRIEF, ONE_ROW, TINY, read_csv, synthetic

READ = ("--backend", "host", "--kernel", "read", "--samples", "2", "--size", "16K")
MATRIX = (*READ, "--on", "each-numa", "--memory", "each-numa")


def nodes(count, memory="4GB"):
    return synthetic(f"package:{count} [numa(memory={memory})] core:1 pu:1")


def footnoted(table):
    """Each mark in a figure's line, in order, as the text of the footnote that follows it."""
    joined = re.sub(r"\n {6}(?=\w)(?!numa\d+(?: |\n))", " ", table)
    waiting = []
    for line in joined.splitlines():
        if footnote := re.match(r"  \[(\d)\] (.*)", line):
            for entry in waiting:
                entry[:] = [footnote[2] if mark == footnote[1] else mark for mark in entry]
        else:
            waiting += [marks.split(",") for marks in re.findall(r"\[([\d,]+)\]", line)]
    return ["; ".join(text.split(":")[0] for text in entry) for entry in waiting]


def table_and_rows(program, tmp_path, *arguments, env=None):
    table = program(*arguments, "--output", tmp_path / "rows.csv", env=env).stdout
    assert max(map(len, table.splitlines())) <= 80
    return table, read_csv(tmp_path / "rows.csv")


@pytest.mark.portable
def test_a_heading_holds_what_is_constant_and_a_line_the_figures(polystream, tmp_path):
    table, rows = table_and_rows(polystream, tmp_path, *TINY)
    assert table.count("host memory, 16 KiB per array, double\n") == 1
    assert "1 thread\n" in table
    for row in rows:
        (line,) = (line for line in table.splitlines() if line.startswith(row["kernel"] + " "))
        _, variant, median, best, *_ = line.split()
        assert variant == row["variant"]
        assert float(median) == pytest.approx(float(row["gbps"]), rel=0.05)
        assert float(best) == pytest.approx(float(row["gbps_best"]), rel=0.05)


def test_a_line_names_what_varies(polystream):
    lists = ("--type", "float,double", "--stores", "normal,auto", "--bind", "spread,close")
    table = polystream(*ONE_ROW, *lists, "--size", "1MB", "--label", "long " * 50).stdout
    assert "float, bind close, normal stores, 1000 kB" in table
    assert max(map(len, table.splitlines())) <= 80


def test_a_heading_names_every_option_that_was_set(polystream):
    chosen = ("--stores", "normal", "--bind", "close", "--isa", "portable", "--kernel", "copy")
    for sizes, env in (("4K..8K",), None), (("4K", *MATRIX[-4:]), nodes(2)):
        table = " ".join(polystream(*BRIEF[2:], *chosen, "--size", *sizes, env=env).stdout.split())
        assert "bind close, portable, normal stores" in table


def test_latency_is_in_nanoseconds(polystream, tmp_path):
    table, (row,) = table_and_rows(polystream, tmp_path, *TINY, "--kernel", "latency")
    assert re.search(r"\nkernel +ns ", table)
    shown = re.search(r"\nlatency +\S+ +(\S+)", table)[1]
    assert float(shown) == pytest.approx(float(row["latency_ns"]), rel=0.01)


def test_a_failed_row_has_its_reason_and_no_figure(faulty):
    table = faulty(*ONE_ROW, env={"FAULT": "nan", "FAULT_INDEX": 7}).stdout
    assert re.search(r"\ntriad .* failed \[1\]\n  \[1\] wrong data: .* index 7\n", table)


def test_no_note_is_lost_from_a_crowded_line(faulty, tmp_path):
    crowded = (*BRIEF, "--size", "16K", "--threads", "3", "--min-gbps", "1e8")
    env = {**nodes(1), "FAULT": "slow-sample"}
    table, rows = table_and_rows(faulty, tmp_path, *crowded, env=env)
    assert footnoted(table) == [row["notes"] for row in rows]


def test_two_lists_of_places_make_a_matrix(polystream, tmp_path):
    table, rows = table_and_rows(polystream, tmp_path, *MATRIX, env=nodes(3))
    lines = table.splitlines()
    top = lines.index("read in GB/s, host memory, 16 KiB per array: on down, memory across")
    assert lines[top + 1].split() == ["numa0", "numa1", "numa2"]
    for row in rows:
        name, *cells = re.sub(r"\[\d\]", "", lines[top + 2 + int(row["on"][-1])]).split()
        assert name == row["on"]
        assert float(cells[int(row["from"][-1])]) == pytest.approx(float(row["gbps"]), rel=0.05)
    assert footnoted(table) == [row["notes"] for row in rows]


def test_a_wide_matrix_is_folded_and_each_cell_keeps_its_reason(polystream, tmp_path):
    too_large = ["65M" if word == "16K" else word for word in MATRIX]
    table, rows = table_and_rows(polystream, tmp_path, *too_large, env=nodes(12, "64MiB"))
    assert len(rows) == table.count("-[") == 144
    assert footnoted(table) == ["too little memory"] * 144
    assert len(set(re.findall(r"and\s+(numa\d+)\s+has", table))) == 12


def test_progress_shows_only_on_a_terminal(polystream):
    arguments = (*TINY, "--kernel", "read,copy", "--csv")
    assert polystream(*arguments).stderr == ""
    screen, terminal = os.openpty()
    with open(screen, "rb", buffering=0) as reader, open(terminal, "wb") as writer:
        result = polystream(*arguments, stderr=writer)
        writer.write(b"end\n")
        writer.flush()
        shown = reader.readline()
    assert b"[1/2] read on cpu" in shown and b"[2/2] copy on cpu" in shown
    assert shown.endswith(b"\r\033[Kend\r\n")
    assert len(result.rows) == 2 and "\033" not in result.stdout


def test_latency_and_bandwidth_never_share_a_heading(polystream):
    lists = ("--kernel", "read,latency,copy", "--type", "double,float", "--stride", "64")
    table = polystream(*TINY, *lists).stdout
    assert re.findall(r"\nkernel +(\S+)", table) == ["GB/s", "ns", "GB/s"]


def test_a_default_size_that_follows_a_sweep_stays_under_one_heading(sim):
    sweep = ("--on", "gpu0", "--kernel", "read", "--stride", "8,4K", "--samples", "1")
    table = sim(*sweep).stdout
    assert table.count("device memory") == 1
    assert len(set(re.findall(r"stride \d+, (\d+ MiB)", table))) == 2


def test_elements_of_two_types_stay_under_one_heading(polystream):
    table = polystream(*BRIEF, "--elements", "1K", "--type", "double,float").stdout
    assert table.count("host memory") == 1
    assert "float, 4 KiB" in table
