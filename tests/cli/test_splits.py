"""Arrays that are split over several places by weight. tests/unit checks the proportions."""

import pytest
from cpu_runs import ARRAYS, BRIEF, ELEMENT_BYTES, HELPED, HELPING, MIB, TINY, column

EVERY_KERNEL = ("--on", "cpu", "--samples", "1", "--kernel", "all", "--type", "double,float")


def test_a_list_sweeps_from_none_to_all_and_rows_have_one_name_for_each_split(polystream):
    names = {
        "numa0:100+numa1:0": "numa0",
        "numa0:75+numa1:25": "numa0:3+numa1:1",
        "numa0:50+numa1:50": "numa0+numa1",
        "NUMA0+numa1:03": "numa0:1+numa1:3",
        "numa0:0+numa1": "numa1",
        "all-numa:2+cpu:4": "numa0:1+numa1:1+cpu:2",
    }
    rows = polystream.rows(*TINY, "--kernel", "copy", "--memory", ",".join(names), env=HELPING)
    assert column(rows, "from", "to", "status") == [(name, name, "ok") for name in names.values()]


@pytest.mark.parametrize(
    "memory, shape",
    [
        ("numa0:3+numa1:1", ()),
        ("numa0:1+numa1:1000", ("--variant", "portable-normal-s3-p512")),
        ("numa0:2+cpu:7+numa1:3", ("--random", "72")),
        ("numa0:1+numa1:4", ("--stride", "8")),
    ],
)
def test_every_kernel_does_each_element_once(polystream, memory, shape):
    rows = polystream.rows(*EVERY_KERNEL, *HELPED, "--memory", memory, *shape, env=HELPING)
    assert len(rows) == 2 * len(ARRAYS)
    for row in rows:
        touched = 400006 if "--stride" in shape and row["type"] == "float" else 800011
        assert row["status"] == "ok"
        assert int(row["bytes"]) == touched * ELEMENT_BYTES[row["type"]] * ARRAYS[row["kernel"]]


def test_a_chase_crosses_segments_of_any_length(polystream):
    splits = "numa0:3+numa1:1,numa0:1+numa1:99,cpu:2+numa0:5+numa1:1"
    rows = polystream.rows(*TINY, "--kernel", "latency", "--memory", splits, env=HELPING)
    assert column(rows, "status") == ["ok"] * 3


def test_a_copy_counts_twice_only_what_stays_in_one_memory(polystream):
    places = ("--from", "numa0:3+numa1:1", "--to", "numa0")
    (row,) = polystream.rows(*BRIEF, "--kernel", "memcpy", "--size", "4M", *places, env=HELPING)
    assert (row["status"], int(row["bytes"])) == ("ok", 2 * 3 * MIB + MIB)


@pytest.mark.parametrize("index", [0, 1535, 1536, 2047])
def test_a_wrong_element_is_found_on_either_side_of_the_seam(faulty, index):
    env = {"FAULT": "corrupt", "FAULT_INDEX": index}
    (row,) = faulty.rows(*TINY, "--kernel", "copy", "--memory", "cpu:3+own", env=env, status=1)
    assert f"1 element in z, the first at index {index}" in row["notes"]


def test_a_segment_cannot_be_empty(polystream):
    arguments = ("--kernel", "read", "--elements", "100", "--memory", "cpu:1000+own")
    (row,) = polystream.rows(*BRIEF, *arguments, status=3)
    assert "too small for its split" in row["notes"]


def test_each_node_must_hold_only_its_own_segment(polystream):
    def fits(memory):
        arguments = (*BRIEF, "--kernel", "read", "--size", "600M", "--memory", f"cpu,{memory}")
        nodes = {"HWLOC_SYNTHETIC": "pack:2 [numa(memory=450MB)] core:1 pu:1"}
        return "skipped" not in polystream(*arguments, "--dry-run", env=nodes).stdout

    assert fits("cpu:3+numa1:1")
    assert not fits("cpu:1+numa1:3")
