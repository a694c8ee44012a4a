"""Checks that a real GPU and the simulated one must both pass. Each takes the program to run."""

import itertools

# Arrays counted and inputs, worked out from each kernel's expression.
KERNELS = {
    "read": (1, 1),
    "write": (1, 0),
    "copy": (2, 1),
    "mul": (2, 1),
    "add": (3, 2),
    "triad": (3, 2),
    "quadad": (4, 3),
    "pentad": (5, 4),
    "hexad": (6, 5),
    "dot": (2, 2),
    "update": (2, 0),
    "daxpy": (3, 1),
    "nstream": (4, 2),
}
ELEMENT_BYTES = {"double": 8, "float": 4}
FORMS = (
    "tile-256",
    "wide-256",
    "staged-256-t4096-x4",
    "sparse-96",
    "loop-512-x1",
    "strided-128-x1",
)
BRIEFLY = ("--samples", 2, "--no-telemetry")
EVERY_KERNEL = ("--kernel", "all", "--type", "double,float")


def listed(values):
    return ",".join(map(str, values))


def flags(row):
    return row["notes"].split("; ")


def rate(row):
    return float(row["link_gbps"] or row["gbps"])


def assert_verified(rows):
    assert rows
    wrong = [row for row in rows if row["status"] != "ok" or not float(row["gbps"]) > 0]
    shown = ("kernel", "type", "backend", "on", "elements", "variant", "status", "notes")
    assert not [" ".join(row[column] for column in shown) for row in wrong]


def assert_true_byte_counts(rows):
    assert_verified(rows)
    for row in rows:
        element = ELEMENT_BYTES[row["type"]]
        touched = -(-int(row["elements"]) * element // int(row["stride"]))
        assert int(row["bytes"]) == KERNELS[row["kernel"]][0] * touched * element, row


def check_every_kernel(program, sizes, *arguments, **options):
    """Returns the rows, after checking that each kernel, type and size has a verified one."""
    rows = program.rows(*EVERY_KERNEL, "--elements", listed(sizes), *BRIEFLY, *arguments, **options)
    found = {(row["kernel"], row["type"], int(row["elements"])) for row in rows}
    assert found == set(itertools.product(KERNELS, ELEMENT_BYTES, sizes))
    assert_true_byte_counts(rows)
    return rows


def has_form(kernel, variant):
    inputs = KERNELS[kernel][1]
    if variant.endswith("-keep") and kernel == "write":
        return False
    return {"wide": inputs <= 2, "staged": inputs > 0}.get(variant.split("-")[0], True)


def check_variants(program, variants, sizes, *arguments, **options):
    """Each variant verifies with every kernel that has its form, and the rest are skipped."""
    chosen = ("--variant", listed(variants), "--elements", listed(sizes))
    rows = program.rows("--on", "gpu0", *EVERY_KERNEL, *chosen, *BRIEFLY, *arguments, **options)
    ran = [row for row in rows if row["status"] != "skipped"]
    assert_true_byte_counts(ran)
    cases = itertools.product(KERNELS, ELEMENT_BYTES, sizes, variants)
    assert [(row["kernel"], row["type"], int(row["elements"]), row["variant"]) for row in ran] == [
        case for case in cases if has_form(case[0], case[3])
    ]
    return ran


def check_launch_shapes(program):
    threads, blocks = (1, 31, 33, 1000, 1024), ("1", "7", "auto")
    shapes = ("--block-size", listed(threads), "--blocks", listed(blocks))
    kernels = ("--kernel", "dot,hexad,nstream", "--type", "float", "--elements", 4099)
    rows = program.rows("--on", "gpu0", *kernels, *shapes, *BRIEFLY)
    assert_true_byte_counts(rows)
    assert [(int(row["block_size"]), row["blocks"]) for row in rows] == 3 * list(
        itertools.product(threads, blocks)
    )
    for row in rows:
        words = row["variant"].split("-")
        assert words[1] == row["block_size"]
        assert row["blocks"] == "auto" or f"g{row['blocks']}" in words


def check_short_passes(program):
    """One to nine items per thread, with and without a tail, and many passes in a launch."""
    sizes = (64, 67, 130, 259, 450, 579)
    check_variants(program, ("loop-32-g1", "loop-1-g32", "strided-64-g2"), sizes)


def check_strides(program, elements):
    kernels = ("--kernel", "read,write,triad,daxpy", "--type", "double,float")
    shape = ("--stride", "8,24,4K", "--elements", elements)
    rows = program.rows("--backend", "device,pinned", "--on", "gpu0", *kernels, *shape, *BRIEFLY)
    assert len(rows) == 2 * 4 * 2 * 3
    assert_true_byte_counts(rows)


def check_transfers(program, size):
    common = ("--backend", "host,pinned", "--on", "gpu0", "--kernel", "memcpy", "--size", size)
    for source, target in ("cpu", "gpu0"), ("gpu0", "cpu"):
        rows = program.rows(*common, "--from", source, "--to", target, *BRIEFLY)
        assert_verified(rows)
        assert [(row["backend"], row["from"], row["to"], int(row["bytes"])) for row in rows] == [
            (backend, source, target, size) for backend in ("host", "pinned")
        ]
        assert all(row["link_gbps"] == row["gbps"] for row in rows)
    rows = program.rows(*common, "--from", "cpu", "--to", "gpu0", "--both-ways", *BRIEFLY)
    assert_verified(rows)
    assert [row["scope"] for row in rows] == 2 * ["job", "job", "total"]
    assert [row["to"] for row in rows if row["scope"] == "job"] == 2 * ["gpu0", "cpu"]
    assert all(rate(row) < float(row["gbps"]) for row in rows if row["scope"] == "total")
    (within,) = program.rows("--on", "gpu0", "--kernel", "memcpy", "--size", size, *BRIEFLY)
    assert (within["status"], int(within["bytes"]), within["link_gbps"]) == ("ok", 2 * size, "")


def check_cpu_joined_with_gpu(program, size):
    rows = program.rows("--on", "cpu+gpu0", "--kernel", "triad", "--size", size, *BRIEFLY)
    assert_verified(rows)
    cpu, gpu, total = rows
    assert [row["on"] for row in rows] == ["cpu", "gpu0", "cpu+gpu0"]
    assert (cpu["backend"], gpu["backend"], total["scope"]) == ("host", "device", "total")
    assert int(total["bytes"]) == 3 * size * (int(cpu["passes"]) + int(gpu["passes"]))
    assert float(total["gbps_best"]) <= 1.01 * (float(cpu["gbps_best"]) + float(gpu["gbps_best"]))


def check_managed_moves(program, on, home, size):
    """Every way of moving pages verifies under every advice. Returns the rows."""
    advice = ("none", "accessed-by", "preferred", "read-mostly")
    ways = ("--migrate", "fault,prefetch", "--advise", listed(advice))
    places = ("--backend", "managed", "--on", on, "--memory", home, "--size", size)
    rows = program.rows(*places, "--kernel", "read,write,daxpy", *ways, *BRIEFLY)
    assert_true_byte_counts(rows)
    assert [(row["migrate"], row["advise"], row["passes"]) for row in rows] == 3 * list(
        itertools.product(("fault", "prefetch"), advice, "1")
    )
    return rows


def check_weighted_split(program, memory, elements):
    """Every way of dealing work to the segments, with lengths that leave each a tail."""
    where = ("--on", "gpu0", "--memory", memory, "--type", "double,float", *BRIEFLY)
    sized = (*where, "--kernel", "dot,nstream,write", "--elements", elements)
    for way in (
        ("--variant", "tile-96,sparse-96,loop-64-x2,loop-33-g6,strided-128-g12,wide-64"),
        ("--random", "16,208", "--variant", "random-33-x2-u2,random16-64-r2-u2"),
        ("--random", "200", "--variant", "ragged16-64-r2-u2,ragged16-7-g6-u1"),
        ("--stride", 24),
    ):
        assert_true_byte_counts(program.rows(*sized, *way))
    staged = program(*sized, "--variant", "staged-64-t1024-x4", "--csv").rows
    assert {row["status"] for row in staged} <= {"ok", "skipped"}
    copies = (*where[:2], "--from", memory, "--to", "gpu0", "--elements", elements, *BRIEFLY)
    assert_verified(program.rows(*copies, "--kernel", "copy,memcpy", "--both-ways"))
    assert_verified(program.rows(*copies, "--kernel", "memcpy", "--random", 1040))


def check_ragged_granules(program, elements):
    """Granules begin at every offset within a vector, and the shortest lie inside one."""
    variants = ("--variant", "ragged16-64-r2-u2,ragged16-33-g3-u1", "--elements", elements)
    for types, granules in ("float", "4,12,36,1000"), ("double", "8,72,1000,1040"):
        case = ("--on", "gpu0", "--kernel", "all", "--type", types, "--random", granules)
        rows = program.rows(*case, *variants, *BRIEFLY)
        assert len(rows) == 2 * len(KERNELS) * len(granules.split(","))
        assert_true_byte_counts(rows)
