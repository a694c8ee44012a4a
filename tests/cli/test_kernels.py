"""Every kernel runs, verifies and counts the right bytes. tests/unit checks the arithmetic."""

import itertools

import pytest
from cpu_runs import (
    ARRAYS,
    BRIEF,
    ELEMENT_BYTES,
    HELPED,
    HELPING,
    MIB,
    PASSIVE,
    TINY,
    column,
    flags,
)

EVERY_KERNEL = ("--on", "cpu", "--samples", "1", "--kernel", "all", "--type", "double,float")
ISAS = ["portable", "sse2", "avx2", "avx512", "neon"]


def assert_all_verified(rows, touched):
    assert column(rows, "kernel", "type") == list(itertools.product(ARRAYS, ELEMENT_BYTES))
    for row in rows:
        assert row["status"] == "ok"
        assert int(row["bytes"]) == touched * ELEMENT_BYTES[row["type"]] * ARRAYS[row["kernel"]]
        assert float(row["gbps"]) == pytest.approx(int(row["bytes"]) / float(row["seconds"]) / 1e9)


def offered(polystream):
    (line,) = (line for line in polystream("--list").stdout.splitlines() if "portable" in line)
    return line.split()[1:]


@pytest.mark.portable
@pytest.mark.parametrize("elements, threads", [(1, 1), (1, 5), (31, 40), (1025, 3), (1000003, 2)])
def test_tails_and_uneven_shares(polystream, elements, threads):
    rows = polystream.rows(*EVERY_KERNEL, "--elements", elements, "--threads", threads, env=PASSIVE)
    assert_all_verified(rows, elements)
    assert set(column(rows, "elements", "threads")) == {(str(elements), str(threads))}


@pytest.mark.parametrize(
    "shape", [(), ("--variant", "portable-normal-s3-p512"), ("--memory", "cpu+own")]
)
def test_threads_that_help_each_other_do_every_element_once(polystream, shape):
    assert_all_verified(polystream.rows(*EVERY_KERNEL, *HELPED, *shape, env=HELPING), 800011)


@pytest.mark.portable
@pytest.mark.parametrize("stores", ["normal", "streaming"])
@pytest.mark.parametrize("isa", ISAS)
def test_each_instruction_set(polystream, isa, stores):
    if isa not in offered(polystream):
        pytest.skip(f"this processor has no {isa}")
    chosen = ("--isa", isa, "--stores", stores, "--threads", "1")
    if (isa, stores) == ("portable", "streaming"):
        (row,) = polystream.rows(*BRIEF, "--kernel", "copy", *chosen, status=3)
        assert "no streaming stores" in row["notes"]
        return
    rows = polystream.rows(*EVERY_KERNEL, "--elements", 4099, *chosen)
    assert_all_verified(rows, 4099)
    for row in rows:
        assert row["variant"].startswith(f"{isa}-{row['stores']}")
        assert row["stores"] == ("" if row["kernel"] in ("read", "dot") else stores)


@pytest.mark.portable
def test_the_widest_set_is_the_default_and_a_lacking_one_is_status_3(polystream):
    isas = offered(polystream)
    rows = polystream.rows(*TINY, "--kernel", "read", "--isa", ",".join(ISAS) + ",auto", status=3)
    assert [row["isa"] for row in rows if row["status"] == "ok"] == [*isas, "auto"]
    assert all(f"no {row['isa']}" in row["notes"] for row in rows if row["status"] != "ok")
    assert rows[-1]["variant"].startswith(isas[-1])


@pytest.mark.portable
@pytest.mark.parametrize("stride", [8, 24, 4096])
def test_a_stride_counts_only_the_touched_elements(polystream, stride):
    size = 80008
    rows = polystream.rows(*EVERY_KERNEL, "--size", size, "--stride", stride, env=PASSIVE)
    assert_all_verified(rows, len(range(0, size, stride)))
    assert set(column(rows, "stride", "array_bytes")) == {(str(stride), str(size))}


def test_threads_help_each_other_at_a_stride(polystream):
    shape = ("--threads", "3", "--size", 24 * 200003, "--stride", "24")
    assert_all_verified(polystream.rows(*EVERY_KERNEL, *shape, env=HELPING), 200003)


@pytest.mark.portable
@pytest.mark.parametrize("elements, stride", [(2, ()), (300007, ()), (1001, ("--stride", "8"))])
def test_split_arrays(polystream, elements, stride):
    split = ("--memory", "cpu+own", "--elements", elements, "--threads", "2", *stride)
    rows = polystream.rows(*EVERY_KERNEL, *split, env=PASSIVE)
    assert set(column(rows, "status")) == {"ok"}
    assert rows[4]["from"] == rows[4]["to"] == "cpu+cpu"
    assert int(rows[4]["bytes"]) == 2 * 8 * elements


@pytest.mark.portable
def test_a_row_names_a_variant_that_replays(polystream):
    arguments = (*BRIEF, "--kernel", "triad", "--size", "4M", "--threads", "1")
    (searched,) = polystream.rows(*arguments)
    names = [searched["variant"], "portable-normal-s3-p512", "scalar", "scalar-p512"]
    rows = polystream.rows(*arguments, "--variant", ",".join(names))
    assert column(rows, "variant", "status") == [(name, "ok") for name in names]


def test_a_variant_that_contradicts_another_option_is_not_run(polystream):
    for other in (("--stores", "streaming"), ("--stride", "64")):
        variant = ("--variant", "portable-normal-s1-p0")
        (row,) = polystream.rows(*TINY, "--kernel", "copy", *variant, *other, status=3)
        assert row["status"] == "skipped"
        assert "portable-normal-s1-p0" in row["notes"]


@pytest.mark.portable
def test_memcpy_within_one_place_counts_both_arrays(polystream):
    rows = polystream.rows(*BRIEF, "--kernel", "memcpy", "--elements", "1,1025", env=PASSIVE)
    assert column(rows, "bytes", "status") == [("16", "ok"), ("16400", "ok")]


@pytest.mark.portable
def test_latency_chases_on_one_thread(polystream):
    sizes = ("--size", "128,16064,1000000", "--stride", "8,128")
    rows = polystream.rows(*BRIEF, "--kernel", "latency", *sizes)
    assert len(rows) == 6
    for row in rows:
        assert (row["status"], row["threads"], row["type"], row["to"]) == ("ok", "1", "", "")
        assert float(row["latency_ns"]) > 0


def test_latency_crosses_the_parts_of_a_split_array(polystream):
    (row,) = polystream.rows(*BRIEF, "--kernel", "latency", "--size", 6464, "--from", "cpu+own")
    assert (row["status"], row["from"]) == ("ok", "cpu+cpu")
    assert int(row["stride"]) >= 64


def test_a_float_sum_over_2_to_the_28_elements_is_exact(polystream, faulty):
    arguments = ("--on", "cpu", "--kernel", "read", "--type", "float", "--elements", 2**28)
    arguments += ("--threads", "1", "--samples", "1")
    (row,) = polystream.rows(*arguments)
    assert (row["status"], row["bytes"]) == ("ok", str(1024 * MIB))
    fault = {"FAULT": "skip", "FAULT_INDEX": 2**28 - 1}
    (row,) = faulty.rows(*arguments, "--variant", "portable-normal-s1-p0", env=fault, status=1)
    assert "the sum is" in row["notes"]


def test_float_stays_exact_over_10000_passes(polystream):
    kernels = ("--kernel", "read,dot,update,daxpy,nstream", "--type", "float")
    rows = polystream.rows("--on", "cpu", *kernels, "--size", 256, "--threads", 1, "--samples", 100)
    for row in rows:
        assert (row["status"], flags(row)[0]) == ("ok", "in-cache")
        assert int(row["passes"]) * int(row["samples"]) >= 10000


def test_threads_that_take_turns_do_not_repeat_their_shares_in_the_cache(polystream):
    shape = ("--kernel", "read,update,memcpy", "--size", "2M", "--threads", 8)
    rows = polystream.rows(*BRIEF, *shape, env=HELPING)
    assert column(rows, "passes") == ["1"] * 3
    assert all("oversubscribed" in flags(row) and "in-cache" not in flags(row) for row in rows)
