import pytest
from report_samples import (
    burn_in,
    cpu,
    default_run,
    fleet,
    gpu,
    json_text,
    machine,
    parsed,
    save,
    tour,
)


@pytest.fixture
def compare(tmp_path, report):
    def run(old, new, *options, style="csv"):
        files = save(tmp_path / "old.csv", old), save(tmp_path / "new.json", new)
        return report("compare", *files, "--format", style, *options)

    return run


def verdicts(outcome):
    return [row["verdict"] for row in parsed(outcome.out)]


def test_a_file_against_itself_shows_nothing(compare):
    rows = [*tour(), cpu("dot", None, status="failed", notes="wrong sum")]
    outcome = compare(rows, rows)
    assert outcome.status == 0
    assert set(verdicts(outcome)) == {"same", "not measured"}
    assert {row["change"] for row in parsed(outcome.out)} == {"0.0", ""}


def test_a_planted_fall_of_a_tenth_is_found_and_nothing_else(compare):
    new = default_run()
    new[14]["gbps"] *= 0.9
    outcome = compare(default_run(), new)
    [found] = [row for row in parsed(outcome.out) if row["verdict"] != "same"]
    assert outcome.status == 4
    assert found["case"] == "triad, device memory, on gpu0"
    assert (found["change"], found["noise"], found["verdict"]) == ("-10.0", "0.6", "slower")


@pytest.mark.parametrize(
    ("new", "options", "verdict", "status"),
    [
        (cpu(gbps=96), [], "same", 0),
        (cpu(gbps=95), [], "same", 0),
        (cpu(gbps=96), ["--tolerance", "2"], "slower", 4),
        (cpu(gbps=90), ["--tolerance", "12%"], "same", 0),
        (cpu(gbps=90, spread_percent=15), [], "inconclusive", 0),
        (cpu(gbps=90, spread_percent=None), [], "slower", 4),
        (cpu(gbps=120), [], "faster", 0),
        (cpu(gbps=166, spread_percent=85), [], "inconclusive", 0),
        (cpu(gbps=None, status="failed"), [], "failed", 4),
    ],
)
def test_a_fall_must_pass_both_noise_and_tolerance(compare, new, options, verdict, status):
    outcome = compare([cpu(gbps=100)], [new], *options)
    assert (verdicts(outcome), outcome.status) == ([verdict], status)


def test_a_rise_in_latency_is_the_fall(compare):
    low, high = ([cpu("latency", 1, latency_ns=ns)] for ns in (80, 100))
    assert verdicts(compare(low, high)) == ["slower"]
    assert verdicts(compare(high, low)) == ["faster"]


def test_the_link_rate_is_compared_where_both_sides_have_one(compare):
    old = [gpu(gbps=100, link_gbps=50)]
    assert verdicts(compare(old, [gpu(gbps=100, link_gbps=40)])) == ["slower"]
    assert verdicts(compare([gpu(gbps=100)], old)) == ["same"]


def test_what_the_program_chose_does_not_part_rows(compare):
    new = cpu(host="beta", label="new BIOS", array_bytes=1 << 20, variant="other", device="Other")
    assert verdicts(compare([cpu()], [new])) == ["same"]


def test_rows_on_one_side_only_are_listed(compare):
    skipped = cpu("add", None, status="skipped")
    outcome = compare([cpu(), cpu("add"), cpu(threads=4)], [cpu(), skipped, cpu(type="float")])
    assert verdicts(outcome) == ["same", "newly skipped", "only in new", "only in old"]
    assert outcome.status == 0


def test_no_match_is_an_error_that_names_the_difference(compare):
    outcome = compare([cpu()], [cpu(stride=64)])
    assert (outcome.status, outcome.out) == (3, "")
    assert "stride (8 against 64)" in outcome.err


def test_matches_that_were_never_measured_are_an_error(compare):
    assert compare([cpu()], [cpu(gbps=None, status="skipped")]).status == 3


def test_scatter_between_repeats_counts_as_noise(compare):
    old = [cpu(gbps=rate) for rate in (80, 90, 100, 110, 120)]
    [row] = parsed(compare(old, [cpu(gbps=90)]).out)
    assert (row["old"], row["noise"], row["verdict"]) == ("100.0", "20.0", "inconclusive")


def test_each_host_of_a_fleet_meets_its_own_past(compare):
    old = [cpu(gbps=100, host="a"), cpu(gbps=50, host="b"), cpu(host="gone")]
    new = [cpu(gbps=80, host="a"), cpu(gbps=50, host="b"), cpu(host="added")]
    found = {row["machine"]: row["verdict"] for row in parsed(compare(old, new).out)}
    assert found == {"a": "slower", "b": "same", "added": "only in new", "gone": "only in old"}


def test_one_good_host_is_the_baseline_for_a_fleet(compare):
    new = fleet(hosts=5, gpus=1, kernels=["triad"])
    new[3]["gbps"] = 2500
    assert verdicts(compare([gpu(gbps=3000)], new)) == ["same"] * 3 + ["slower", "same"]


def test_ranks_that_each_call_their_gpu_gpu0_are_kept_apart(compare):
    old, new = ([gpu(rank=n, pci_address=f"0:{n}") for n in range(4)] for _ in range(2))
    new[2]["gbps"] /= 2
    assert verdicts(compare(old, new[:3])) == ["same", "same", "slower", "missing"]


def test_names_stay_text_in_each_format(compare):
    rows = [cpu(host="=SUM(A1)"), cpu(host="a|b\n<i>*x*\x1b[2J")]
    assert parsed(compare(rows, rows).out)[0]["machine"] == "'=SUM(A1)"
    assert "\x1b" not in compare(rows, rows, style="table").out
    lines = compare(rows, rows, style="markdown").out.splitlines()
    assert lines[-3].startswith("| --- | --- | --: |")
    assert lines[-1].startswith(r"| a\|b \<i\>\*x\* \[2J | triad | 41.25 | 41.25 |")


@pytest.mark.parametrize("tolerance", ["-1", "nan", "lots", "101"])
def test_a_bad_tolerance_is_a_bad_command_line(compare, tolerance):
    assert compare([cpu()], [cpu()], "--tolerance", tolerance).status == 2


@pytest.mark.parametrize(
    ("odd", "verdicts_both_ways"),
    [
        ({"findings": "starved"}, ["not comparable"] * 2),
        ({"findings": "in-cache", "array_bytes": 1 << 20}, ["not comparable"] * 2),
        ({"findings": "staged"}, ["slower", "faster"]),  # the same bytes: peer access was lost
    ],
)
def test_figures_that_are_not_alike_are_not_compared(compare, odd, verdicts_both_ways):
    usual, other = [cpu("read"), cpu(gbps=100)], [cpu("read"), cpu(gbps=50, **odd)]
    found = [verdicts(compare(*sides))[1] for sides in ((usual, other), (other, usual))]
    assert found == verdicts_both_ways


@pytest.mark.parametrize(
    ("new", "lost"),
    [
        ([gpu(), gpu(on="gpu1")], ["0000:02:00.0"]),
        ([gpu(), gpu(on="gpu1", pci_address="0000:02:00.0")], ["0000:01:00.0"]),  # renumbered
        ([gpu(), gpu(on="gpu1"), gpu(gbps=None, on="gpu2", status="skipped")], ["0000:02:00.0"]),
        ([], ["0000:00:00.0", "0000:01:00.0", "0000:02:00.0"]),
        ([gpu(host="beta"), gpu(on="gpu1", host="beta")], ["0000:02:00.0"]),
        ([gpu(on=f"gpu{n}", pci_address=f"moved{n}") for n in range(3)], []),
        ([gpu(host="beta", device="Another GPU")], []),
    ],
)
def test_a_vanished_gpu_is_named(compare, new, lost):
    host = new[0]["host"] if new else "alpha"
    outcome = compare([cpu(), *(gpu(on=f"gpu{n}") for n in range(3))], [cpu(host=host), *new])
    missing = [row["notes"] for row in parsed(outcome.out) if row["verdict"] == "missing"]
    assert [notes.split(": ")[0] for notes in missing] == lost
    assert outcome.status == (4 if lost else 0)


def test_a_size_that_shrank_into_the_cache_is_not_held_against_memory(compare):
    old = [cpu("read"), cpu(gbps=400, findings="in-cache shrunk")]
    outcome = compare(old, [cpu("read"), cpu()])
    assert (verdicts(outcome), outcome.status) == (["same", "not comparable"], 0)


def test_a_burn_in_is_compared_by_its_worst_window(compare):
    [row] = parsed(compare(burn_in([3000, 3000]), burn_in([3000, 900, 3000])).out)
    assert (row["new"], row["verdict"]) == ("900.0", "slower")
    assert compare(burn_in([3000]), burn_in([3000])[:-1]).status == 3


@pytest.mark.parametrize(("samples", "verdict"), [(9000, "slower"), (20, "same")])
def test_a_long_case_that_drifted_is_compared_by_its_slow_quarter(compare, samples, verdict):
    fell = gpu(gbps=3000, gbps_q1=900, spread_percent=230, findings="drift", passes=1)
    assert verdicts(compare([gpu(gbps=3000)], [fell | {"samples": samples}])) == [verdict]


def test_two_machines_meet_with_all_their_cores_and_what_differs_is_said(tmp_path, report):
    def save_machine(name, threads, gbps, **record):
        cells = {"host": name, "device": f"{name} CPU"}
        rows = [
            cpu(gbps=gbps / threads, threads=1, **cells),
            cpu(gbps=gbps, threads=threads, **cells),
        ]
        rows += [cpu("latency", 1, latency_ns=90, threads=1, **cells), gpu(host=name, driver=name)]
        (tmp_path / f"{name}.json").write_text(json_text(rows, machine=machine(name) | record))
        return tmp_path / f"{name}.json"

    files = save_machine("a", 8, 80), save_machine("b", 64, 400, bios="3.0", governor="powersave")
    changes = parsed(report("compare", *files, "--format", "csv").out)
    assert [row["change"] for row in changes] == ["-37.5", "400.0", "0.0", "0.0"]
    assert "all cores" in changes[1]["case"]
    differs = report("compare", *files).out.partition("What differs:\n")[2].splitlines()
    assert [line.split(":")[0].strip() for line in differs] == [
        "machine",
        "CPU",
        "threads",
        "BIOS",
        "governor",
        "driver",
    ]
    assert (differs[0], differs[2]) == ("  machine: a → b", "  threads: 8 → 64")
