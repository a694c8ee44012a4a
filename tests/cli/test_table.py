"""The table for people."""

import os
import re

import pytest
from cpu_runs import ARRAYS, BRIEF, GIB, ONE_ROW, TINY, column, read_csv, synthetic
from nodes import packages, simulated_node

READ = ("--backend", "host", "--kernel", "read", "--samples", "2", "--size", "16K")
MATRIX = (*READ, "--on", "each-numa", "--memory", "each-numa")
LOADED = ("--kernel", "latency", "--size", "1M", "--load-percent", "0,50", "--samples", 2)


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


def cells(line):
    return re.split(r"  +", re.sub(r" \[[\d,]+\]$", "", line))


def lines_by_heading(table):
    """Each line that starts with a kernel's name, as a dictionary by its columns' headings."""
    found, headings = [], []
    for line in table.splitlines():
        if line.startswith("kernel "):
            headings = cells(line)
        elif line.split(" ")[0] in (*ARRAYS, "memcpy", "latency"):
            assert len(cells(line)) == len(headings), table
            found.append(dict(zip(headings, cells(line))))
    return found


def close_to(text):
    return pytest.approx(float(text), rel=0.05)


@pytest.mark.portable
def test_a_heading_holds_what_is_constant_and_a_line_the_figures(polystream, tmp_path):
    table, rows = table_and_rows(polystream, tmp_path, *TINY)
    assert table.count("host memory, 16 KiB per array, double\n") == 1
    assert "1 thread\n" in table
    lines = lines_by_heading(table)
    assert column(lines, "kernel") == column(rows, "kernel")
    for line, row in zip(lines, rows):
        assert list(line) == ["kernel", "GB/s", "spread"]
        assert float(line["GB/s"]) == close_to(row["gbps"])
    assert table.endswith("\n\nVERIFIED: the data was correct in all 9 measurements\n")


def test_verbose_adds_the_variant_and_the_best_sample(polystream, tmp_path):
    table, rows = table_and_rows(polystream, tmp_path, *MATRIX, "--verbose", env=nodes(2))
    lines = lines_by_heading(table)
    assert column(lines, "variant") == column(rows, "variant")
    assert [float(line["best GB/s"]) for line in lines] == [close_to(r["gbps_best"]) for r in rows]


def test_each_option_that_varies_has_a_column(polystream):
    lists = ("--type", "float,double", "--stores", "normal,auto", "--bind", "spread,close")
    table = polystream(*ONE_ROW, *lists, "--size", "1MB", "--label", "long " * 50).stdout
    shown = column(lines_by_heading(table), "type", "bind", "stores", "array size")
    assert len(set(shown)) == 16 and ("float", "close", "normal", "1000 kB") in shown
    assert max(map(len, table.splitlines())) <= 80


def test_a_line_with_many_columns_is_folded(sim):
    lists = ("--type", "float,double", "--block-size", "32,64", "--random", "64,128")
    places = ("--on", "gpu0+gpu1", "--from", "cpu", "--both-ways", "--size", "4K,8K")
    result = sim("--kernel", "copy", *lists, *places, "--samples", 1, "--verbose")
    assert result.status == 0 and "accesses/s  best GB/s" in result.stdout
    assert max(map(len, result.stdout.splitlines())) <= 80


def test_a_column_appears_with_the_first_line_that_has_a_value_for_it(sim):
    table = sim("--on", "gpu0", "--kernel", "read", "--size", "4K,1M,8K", "--samples", 1).stdout
    assert [line.get("of peak") for line in lines_by_heading(table)] == [None, "80.0%", "-"]
    assert table.count("device memory") == 1


def test_a_links_rate_is_shown_where_it_is_not_the_kernels(sim):
    upload = ("--on", "gpu0", "--from", "cpu", "--size", "2M", "--samples", 1)
    by_engine, by_kernel = lines_by_heading(sim(*upload, "--kernel", "memcpy,copy").stdout)
    assert list(by_engine) == ["kernel", "GB/s", "of link peak"]
    assert (by_kernel["GB/s"], by_kernel["link GB/s"]) == ("0.400", "0.200")


def test_a_small_copy_shows_its_time_and_random_access_its_count(sim):
    gpu = ("--on", "gpu0", "--size", "1MB", "--samples", 1)
    (copy,) = lines_by_heading(sim(*gpu, "--kernel", "memcpy", "--from", "cpu").stdout)
    assert float(copy["us/pass"]) == pytest.approx(1e6 / 0.2e3, rel=0.01)
    (read,) = lines_by_heading(sim(*gpu, "--kernel", "read", "--random", 8).stdout)
    assert read["accesses/s"] == "125.0 M"


def test_launches_that_are_not_fused_show_their_time(sim, tmp_path):
    case = ("--on", "gpu0", "--kernel", "mul", "--size", "4K", "--launch", "stream")
    table, (row,) = table_and_rows(sim, tmp_path, *case, "--samples", 1)
    assert float(lines_by_heading(table)[0]["us/pass"]) / 1e6 == close_to(row["seconds"])


def test_the_runtime_is_named_beside_bounce(sim):
    case = ("--backend", "host", "--kernel", "memcpy", "--from", "cpu", "--to", "gpu0")
    table = sim(*case, "--size", "64K", "--variant", "runtime,bounce", "--samples", 1).stdout
    assert [line["variant"] for line in lines_by_heading(table)] == ["runtime", "bounce"]


def test_a_point_under_load_is_one_line(sim, tmp_path):
    table, rows = table_and_rows(sim, tmp_path, *LOADED, "--on", "gpu0", "--load", "read,copy")
    lines = lines_by_heading(table)
    assert column(lines, "load asked", "latency ns") == 2 * [("0%", "500.0"), ("50%", "500.0")]
    loads = [close_to(row["gbps"]) for row in rows if row["kernel"] != "latency"]
    assert [float(line["load GB/s"]) for line in lines] == [0, loads[0], 0, loads[1]]
    assert re.findall(r"under a load of (\w+)", table) == ["read", "copy"]
    assert table.count("had SM 0 to itself") == 2 and "[" not in table


def test_each_chase_of_a_join_has_its_own_load_in_every_window(sim, tmp_path):
    windows = ("--time", 0.02, "--interval", 0.01, "--load-percent", 100)
    case = ("--kernel", "latency", "--size", "1M", "--on", "gpu0+gpu1", "--load", "read")
    table, _ = table_and_rows(sim, tmp_path, *case, *windows, env={"SIM_SLOW_GPU": 1})
    loads = re.findall(r" (gpu\d) +100% +(?:\S+ s|whole case) +(\S+)", table)
    assert len(loads) >= 4 and "whole case" in table
    assert [float(gbps) for _, gbps in loads] == len(loads) // 2 * [close_to(1), close_to(0.5)]


@pytest.mark.parametrize(
    ("arguments", "status", "last"),
    [
        ((), 0, "VERIFIED: the data was correct in the one measurement"),
        (("--min-gbps", 1e-9), 0, "PASSED: .*, and none missed its floor; the cache, .*"),
        (
            ("--min-gbps", 1e8),
            4,
            "FAILED: 1 of 1 rows slow; the first is triad on cpu .* the floor .*",
        ),
        (("--on", "gpu0"), 3, "INCOMPLETE: .* one measurement, but something that you asked .*"),
        (("--on", "gpu0", "--min-gbps", 1e-9), 3, "FAILED: gpu0 of .* no GPU.*"),
    ],
)
def test_a_table_ends_with_one_closing_line(polystream, tmp_path, arguments, status, last):
    result = polystream(*ONE_ROW, *arguments, "--output", tmp_path / "table.txt")
    assert result.status == status
    assert re.fullmatch(last, " ".join(result.stdout.split("\n\n")[-1].split()))
    assert (tmp_path / "table.txt").read_text() == result.stdout


def test_a_heading_names_every_option_that_was_set(polystream):
    chosen = ("--stores", "normal", "--bind", "close", "--isa", "portable", "--kernel", "copy")
    for sizes, env in (("4K..8K",), None), (("4K", *MATRIX[-4:]), nodes(2)):
        table = " ".join(polystream(*BRIEF[2:], *chosen, "--size", *sizes, env=env).stdout.split())
        assert "bind close, portable, normal stores" in table


def test_latency_is_in_nanoseconds(polystream, tmp_path):
    table, (row,) = table_and_rows(polystream, tmp_path, *TINY, "--kernel", "latency")
    (line,) = lines_by_heading(table)
    assert float(line["latency ns"]) == pytest.approx(float(row["latency_ns"]), rel=0.01)


def test_a_failed_row_has_its_reason_and_no_figure(faulty):
    table = faulty(*ONE_ROW, env={"FAULT": "nan", "FAULT_INDEX": 7}).stdout
    assert re.search(r"\ntriad .* failed \[1\]\n  \[1\] wrong data: .* index 7\n", table)
    assert "\nFAILED: 1 of 1 rows failed" in table and "VERIFIED" not in table


def test_no_note_is_lost_from_a_crowded_line(faulty, tmp_path):
    crowded = (*BRIEF, "--size", "16K", "--threads", "3", "--min-gbps", "1e8")
    env = {**nodes(1), "FAULT": "slow-sample"}
    table, rows = table_and_rows(faulty, tmp_path, *crowded, env=env)
    assert footnoted(table) == [row["notes"] for row in rows]


def test_two_lists_of_places_make_a_matrix(polystream, tmp_path):
    table, rows = table_and_rows(polystream, tmp_path, *MATRIX, env=nodes(3))
    lines = table.splitlines()
    top = lines.index("rows: the NUMA node that reads; columns: where the data is")
    assert lines[top - 1] == "read in GB/s, host memory, 16 KiB per array"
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


@pytest.mark.parametrize(
    ("places", "legend"),
    [
        ("read --on each-gpu --from each-gpu", "the GPU that reads; columns: where the data is"),
        ("write --on each-gpu --to each-gpu", "the GPU that writes; columns: where the data is"),
        (
            "copy --on gpu0 --from each-gpu --to each-gpu",
            "where the data comes from; columns: where the data goes",
        ),
    ],
)
def test_a_matrix_says_what_its_rows_and_columns_are(sim, places, legend):
    table = sim("--kernel", *places.split(), "--size", "4K", "--samples", 1).stdout
    assert f"\nrows: {legend}\n" in table


def test_a_matrix_under_load_has_the_latency_and_then_the_load(sim):
    case = ("--kernel", "latency", "--load", "read", "--size", "256K", "--samples", 1)
    table = sim(*case, "--on", "each-gpu", "--from", "each-gpu", env={"SIM_GPUS": 2}).stdout
    latency, load = re.findall(r"\ngpu0 +(\S+) +(\S+)\n", table)
    assert latency == ("500.0", "1000.0")
    assert list(map(float, load)) == [close_to(1), close_to(0.5)]
    assert table.count("the load's GB/s") == table.count("to itself") == 1


def health_of_eight(sim, tmp_path, **settings):
    """The table, and the words of each NUMA node's and GPU's line."""
    two_nodes = packages(tmp_path, [GIB], [GIB])
    node = simulated_node(sim, tmp_path, env=two_nodes, GPUS=8, **settings)
    *lines, verdict = node("--preset", "health", "--samples", 3).stdout.splitlines()
    assert len(lines) < 30 and max(map(len, lines)) <= 80 and "HEALTHY: " in verdict
    parts = {
        line.split()[0]: line.split()[1:] for line in lines if re.match(r"(numa|gpu)\d ", line)
    }
    assert list(parts) == ["numa0", "numa1", *(f"gpu{n}" for n in range(8))]
    return "\n".join(lines), parts


def test_health_fits_one_screen(sim, tmp_path):
    _, parts = health_of_eight(sim, tmp_path)
    assert parts["gpu7"] == ["0.064", "0.064", "0.016", "0.016", "0.032", "500.0", "ok"]


def test_health_shows_every_sick_gpu_on_that_screen(sim, tmp_path):
    sick = {"SLOW_GPU": 5, "BUSY_GPU": 2, "FAULT": "drop-peer-writes", "FAULT_GPU": 6}
    table, parts = health_of_eight(sim, tmp_path, **sick)
    statuses = [parts[f"gpu{n}"][-1] for n in range(8)]
    assert statuses[2] == "skipped" and statuses[5:7] == ["SLOW", "FAILED"]
    assert parts["gpu6"][4] == "failed[1]" and "[1] wrong data" in table
    assert parts["gpu0"][4].startswith("skipped[") and "] to gpu2: " in table


def with_terminal(program, *arguments):
    """The result of a run whose standard error is a terminal, and what that showed."""
    screen, terminal = os.openpty()
    with open(screen, "rb", buffering=0) as reader, open(terminal, "wb") as writer:
        result = program(*arguments, stderr=writer)
        writer.write(b"end\n")
        writer.flush()
        return result, reader.readline().decode()


def test_progress_shows_only_on_a_terminal(polystream):
    arguments = (*TINY, "--kernel", "read,copy", "--csv")
    assert polystream(*arguments).stderr == ""
    result, shown = with_terminal(polystream, *arguments)
    assert "case 1 of 2: read on cpu" in shown and re.search("case 2 of 2.*: copy on cpu", shown)
    assert shown.endswith("\r\033[Kend\r\n")
    assert len(result.rows) == 2 and "\033" not in result.stdout


def test_progress_counts_the_time_of_every_case_that_is_left(polystream):
    _, shown = with_terminal(polystream, *TINY[:2], *TINY[4:], "--time", 0.12)
    assert "case 1 of 9, about 2 s left: read on cpu" in shown


def test_latency_and_bandwidth_never_share_a_heading(polystream):
    lists = ("--kernel", "read,latency,copy", "--type", "double,float", "--stride", "64")
    table = polystream(*TINY, *lists).stdout
    assert re.findall(r"\nkernel .*?(GB/s|ns) ", table) == ["GB/s", "ns", "GB/s"]


def test_a_default_size_that_follows_a_sweep_stays_under_one_heading(sim):
    sweep = ("--on", "gpu0", "--kernel", "read", "--stride", "8,4K", "--samples", "1")
    table = sim(*sweep).stdout
    assert table.count("device memory") == 1
    assert column(lines_by_heading(table), "stride") == ["8 B", "4 KiB"]
    assert len(set(column(lines_by_heading(table), "array size"))) == 2


def test_elements_of_two_types_stay_under_one_heading(polystream):
    table = polystream(*BRIEF, "--elements", "1K", "--type", "double,float").stdout
    assert table.count("host memory") == 1
    assert column(lines_by_heading(table), "type", "array size")[1] == ("float", "4 KiB")


def test_a_slow_rows_rate_and_cause_come_before_its_flags(polystream):
    last = " ".join(polystream(*ONE_ROW, "--min-gbps", 1e8).stdout.split("\n\n")[-1].split())
    assert re.search(r": [\d.]+ GB/s, 100.0% under the floor of 1e\+08 GB/s; in-cache", last)


def test_each_kind_of_memory_in_a_join_has_its_own_settings_in_the_heading(sim):
    table = sim("--on", "gpu0+cpu", "--kernel", "read", "--size", "1M", "--samples", 1).stdout
    assert "device memory, 1 MiB per array, double; host memory, 1 MiB per array" in table
