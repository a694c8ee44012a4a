"""--random, on the CPU and on simulated GPUs."""

import access_checks as checks
import pytest
from cpu_runs import ARRAYS, BRIEF, HELPED, HELPING, PASSIVE, TINY, column, flags
from gpu_checks import BRIEFLY, EVERY_KERNEL
from simulated import HOST_GBPS, LARGE, machine

IN_THE_SUM = "a granule was skipped, repeated or misread"


@pytest.mark.parametrize("threads", [1, 3])
def test_every_kernel_verifies_on_the_cpu(polystream, threads):
    program = type(polystream)(polystream.path, {**polystream.env, **PASSIVE})
    where = ("--on", "cpu", "--threads", threads)
    checks.check_every_kernel_at_random(program, (8, 24, 64, 1000), 5003, *where)


def test_threads_take_each_others_granules_of_split_arrays(polystream):
    case = ("--kernel", "read,copy,update", "--random", "8,72,100000", "--memory", "numa0+numa1")
    checks.assert_true_access_counts(polystream.rows(*BRIEF, *HELPED, *case, env=HELPING), parts=2)


def test_the_search_tries_prefetching_and_its_choice_can_be_replayed(polystream):
    case = (*TINY, "--kernel", "copy", "--random", 64)
    (searched,) = polystream.rows(*case)
    assert "-random-p" in searched["variant"]
    variant = searched["variant"].rsplit("-p")[0] + "-p640"
    assert column(polystream.rows(*case, "--variant", variant), "variant") == [variant]


@pytest.mark.parametrize("backend", ["host", "device", "pinned", "managed"])
def test_every_kernel_verifies_on_every_backend(sim, backend):
    where = ("--on", "gpu0", "--backend", backend)
    program = machine(sim, FEATURES="pageable")
    checks.check_every_kernel_at_random(program, (24, 272), 1027, *where)


def test_every_gpu_form_verifies(sim):
    checks.check_gpu_random_forms(machine(sim), 1027)
    checks.check_gpu_atomics(machine(sim), 1027)


def test_every_gpu_form_verifies_on_split_arrays(sim):
    # The first part is one element longer, and so has one granule more.
    checks.check_gpu_random_forms(machine(sim), 3 * 520 + 1, "--memory", "cpu+gpu0+gpu1", parts=3)


def test_a_gpu_searches_on_slices_and_still_visits_all(sim):
    program = machine(sim, L2="1K", PASS_US=1, MEMORY_GBPS=0.01)
    case = ("--on", "gpu0", "--kernel", "read,copy", "--random", "8,48", "--elements", 20011)
    checks.assert_true_access_counts(program.rows(*case, *BRIEFLY))


@pytest.mark.parametrize("fault", ["skip-granule", "repeat-granule", "replace-granule"])
def test_one_wrong_visit_in_one_sample_fails_on_the_cpu(faulty, fault):
    rows = faulty.rows(*TINY, *EVERY_KERNEL, "--random", 24, env={"FAULT": fault}, status=1)
    assert len(rows) == 2 * len(ARRAYS)
    for row in rows:
        assert (row["status"], row["accesses_per_second"]) == ("failed", "")
        assert row["notes"].startswith(IN_THE_SUM)


@pytest.mark.parametrize("fault", ["skip-granule", "repeat-granule"])
def test_one_wrong_visit_fails_on_a_gpu(sim, fault):
    case = ("--on", "gpu0", "--random", 8, "--elements", 1027, "--variant", "random-32-r1-u1")
    program = machine(sim)
    assert program.rows("--kernel", "all", *case, *BRIEFLY)
    rows = program.rows("--kernel", "all", *case, *BRIEFLY, env={"FAULT": fault}, status=1)
    assert column(rows, "status") == ["failed"] * len(ARRAYS)
    notes = dict(column(rows, "kernel", "notes"))
    for kernel in ("write", "copy"):
        assert (IN_THE_SUM if fault == "repeat-granule" else "1 element in z") in notes[kernel]


@pytest.mark.parametrize(
    "options, message",
    [
        ("--random 12", "--random 12 is not a multiple of the element's 8 bytes"),
        ("--random 6 --type float", "--random 6 is not a multiple of the element's 4 bytes"),
        ("--random 8,12", "--random 12 is not a multiple of the element's 8 bytes"),
        ("--random 0", "--random '0': expected bytes"),
        ("--random 2G", "over the limit"),
        ("--random 32K", "--random 32768 is larger than the array"),
        ("--random 64 --stride 128", "cannot be combined with --stride"),
    ],
)
def test_nonsense_is_refused(polystream, options, message):
    result = polystream(*TINY, *options.split())
    assert (result.status, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    "options, reason",
    [
        ("--on cpu --random 64 --variant portable-normal-s1-p0", "cannot run under --random"),
        ("--on cpu --variant portable-normal-random-p0", "needs --random"),
        ("--on gpu0 --random 64 --variant tile-256", "cannot run under --random"),
        ("--on gpu0 --random 24 --variant random16-32-r1-u1", "with this granule"),
        ("--on gpu0 --random 8 --memory cpu --variant atomic-32-r1", "the GPU's own memory"),
    ],
)
def test_a_variant_for_other_work_is_skipped(sim, options, reason):
    (row,) = sim.rows("--kernel", "update", "--size", "16K", *options.split(), status=3)
    assert reason in row["notes"]


def test_the_columns_are_empty_where_the_order_is_not_shuffled(polystream):
    rows = polystream.rows(*TINY, "--kernel", "copy,memcpy,latency", "--random", "8,16")
    rows += polystream.rows(*TINY, "--kernel", "copy")
    assert column(rows, "random") == ["8", "16", "", "", ""]
    assert [bool(row["accesses_per_second"]) for row in rows] == [True] * 2 + [False] * 3


def test_granules_that_share_lines_need_twice_the_array_to_leave_the_cache(sim):
    case = ("--on", "gpu0", "--kernel", "read", "--random", "64,128", "--size", "64K,128K")
    rows = machine(sim, L2="16K").rows(*case, *BRIEFLY)
    assert ["in-cache" in flags(row) for row in rows] == [True, False, False, False]


def test_links_and_totals_count_every_granule(sim):
    case = ("--on", "gpu0", "--kernel", "copy", "--from", "cpu", "--to", "gpu0", "--both-ways")
    *jobs, total = machine(sim).rows(*case, "--random", 512, "--size", LARGE, *BRIEFLY)
    checks.assert_true_access_counts(jobs)
    assert float(total["link_gbps"]) == pytest.approx(HOST_GBPS, rel=0.01)
    assert float(total["accesses_per_second"]) == pytest.approx(2e9 * HOST_GBPS / 512, rel=0.01)


def test_the_preset_sweeps_the_granule_on_every_processor(sim):
    rows = machine(sim, GPUS=1).rows("--preset", "random", "--size", "16K", "--threads", 1)
    checks.assert_true_access_counts(rows)
    for on in ("cpu", "gpu0"):
        assert {(on, "update", "8"), (on, "read", "4096")} <= set(
            column(rows, "on", "kernel", "random")
        )
