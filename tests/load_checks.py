"""Checks of --load that every processor must pass, real or simulated."""

from gpu_checks import BRIEFLY, KERNELS, assert_true_byte_counts, assert_verified, listed

LOADS = list(KERNELS)[:9]
GPU_LOAD_FORMS = ("load-33-x2", "load-256-g5")


def points(rows):
    """(chase, load) for each case and runner; the load is None at 0%."""
    assert_verified(rows)
    assert {row["scope"] for row in rows} == {"job"}
    loads = {(row["case"], row["on"]): row for row in rows if row["kernel"] == row["load"]}
    pairs = [(r, loads.get((r["case"], r["on"]))) for r in rows if r["kernel"] == "latency"]
    assert len(pairs) + len(loads) == len(rows)
    for chase, load in pairs:
        assert float(chase["latency_ns"]) > 0
        assert "to itself" in chase["notes"]
        assert (load is None) == (chase["load_percent"] == "0")
        if load:
            assert (load["load"], load["load_percent"]) == (chase["load"], chase["load_percent"])
            assert {load["from"], load["to"]} - {""} == {chase["from"]}
            assert load["samples"] == chase["samples"]
            assert_true_byte_counts([load])
    return pairs


def check_every_load(program, *where, **options):
    rows = program.rows("--load", listed(LOADS), "--size", "64K", *where, *BRIEFLY, **options)
    assert [load["kernel"] for _, load in points(rows)] == LOADS


def check_gpu_load_forms(program, *where):
    case = ("--load", "read,triad", "--load-percent", "60,100", "--type", "float", "--size", "64K")
    forced = ("--on", "gpu0", "--variant", listed(GPU_LOAD_FORMS), *where)
    pairs = points(program.rows(*case, *forced, *BRIEFLY))
    assert {load["variant"] for _, load in pairs} == set(GPU_LOAD_FORMS)
    assert {chase["variant"] for chase, _ in pairs} == {"chase"}
