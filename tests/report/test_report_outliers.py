import pytest
from report_samples import NINE, check, cpu, fleet, gpu, parsed, peer_matrix, save, uuid


@pytest.fixture
def outliers(tmp_path, report):
    def run(rows, *options, style="csv"):
        return report("outliers", save(tmp_path / "fleet.csv", rows), "--format", style, *options)

    return run


def slow_down(rows, host, on, factor, **telemetry):
    for row in rows:
        if (row["host"], row["on"]) == (host, on):
            row.update(gbps=row["gbps"] * factor, **telemetry)
    return rows


def named(outcome):
    return [(row["machine"], row["on"]) for row in parsed(outcome.out)]


def test_one_slow_gpu_among_a_thousand_is_named_with_its_cause(outliers):
    hot = {"memory_mhz": 2200, "temperature_c": 88, "throttle_reasons": "thermal"}
    outcome = outliers(slow_down(fleet(), "n077", "gpu5", 0.9, **hot))
    [found] = parsed(outcome.out)
    assert outcome.status == 4
    assert (found["machine"], found["on"], found["cases"]) == ("n077", "gpu5", "2 of 2")
    assert found["why"] == (
        "its memory is slower than others of its model; "
        "throttled by thermal (usually none); memory clock 2200 MHz (usually 2619 MHz); "
        "temperature 88 C (usually 55 C)"
    )


@pytest.mark.parametrize("scatter", [0, 0.002, 0.01, 0.03])
def test_a_healthy_fleet_has_none(outliers, scatter):
    outcome = outliers(fleet(kernels=NINE, scatter=scatter), style="table")
    assert (outcome.status, outcome.out) == (
        0,
        "No outliers among 1,000 processors on 125 machines.\n125 of 125 nodes pass.\n",
    )


def test_a_dead_slow_node_does_not_hide_a_mildly_slow_one(outliers):
    rows = slow_down(fleet(hosts=8, gpus=1, scatter=0.003), "n001", "gpu0", 0.01)
    found = named(outliers(slow_down(rows, "n006", "gpu0", 0.9)))
    assert found == [("n001", "gpu0"), ("n006", "gpu0")]


def test_gpus_of_one_machine_are_held_to_each_other(outliers):
    rows = slow_down(fleet(hosts=1, gpus=4, scatter=0.003), "n000", "gpu2", 0.85)
    assert named(outliers(rows)) == [("n000", "gpu2")]
    assert named(outliers(rows, "--tolerance", "20")) == []


def test_a_slower_model_and_a_fast_host_are_not_outliers(outliers):
    older = [gpu(gbps=1500, host=f"old{n}", device="Older GPU") for n in range(3)]
    assert outliers(slow_down(fleet(hosts=10), "n001", "gpu0", 1.05) + older).status == 0


def test_a_pair_of_gpus_is_held_only_to_the_same_pair(outliers):
    rows = [row | {"host": f"n{n}"} for n in range(4) for row in peer_matrix()]
    assert outliers(rows).status == 0
    rows[-2].update(link_gbps=150, pcie_width=8)
    [found] = parsed(outliers(rows).out)
    assert (found["machine"], found["on"]) == ("n3", "gpu2+gpu3")
    assert found["why"].endswith("; PCIe width x8 (usually x16)")


def test_high_latency_is_slow_and_the_scheduler_names_the_node(outliers):
    times = enumerate([90, 91, 60, 90, 130, 89])
    rows = [cpu("latency", 1, latency_ns=ns, node=f"node{n}") for n, ns in times]
    assert named(outliers(rows)) == [("node4", "cpu")]


def test_one_bad_run_among_a_hosts_repeats_is_forgiven(outliers):
    rows = slow_down(fleet(hosts=5), "n001", "gpu0", 0.5) + fleet(hosts=5) + fleet(hosts=5)
    assert outliers(rows).status == 0


def test_a_failed_gpu_is_named_and_a_skipped_one_is_mentioned(outliers):
    rows = fleet(hosts=3)
    rows[0].update(gbps=None, status="failed", notes="element 7 is wrong")
    rows[-1].update(gbps=None, status="skipped")
    outcome = outliers(rows, style="table")
    assert outcome.status == 4
    assert "failed: element 7 is wrong" in outcome.out
    assert "Unknown: n002: a rate that similar nodes have is absent (triad, " in outcome.out


@pytest.mark.parametrize("rows", [fleet(hosts=1, gpus=1), [gpu(scope="total")]])
def test_too_few_to_judge_is_not_a_clean_bill(outliers, rows):
    outcome = outliers(rows, style="table")
    assert outcome.status == 3
    assert "nothing to judge" in outcome.err or "could not be judged" in outcome.out


def test_a_lone_node_that_met_a_floor_passes(outliers):
    outcome = outliers([gpu(floor_gbps=1)], style="table")
    assert (outcome.status, "The node passes." in outcome.out) == (0, True)
    assert "Unknown" not in outcome.out


def rates(*figures, **cells):
    return [gpu(gbps=gbps, host=f"n{n}", **cells) for n, gbps in enumerate(figures)]


@pytest.mark.parametrize(
    ("rows", "slow"),
    [
        (rates(100, 50), ["n1"]),
        (rates(100, 94), ["n1"]),
        (rates(100, 96), []),
        (rates(*[100] * 7, 94), ["n7"]),
        (rates(100, 100, 90, spread_percent=12), []),
        (rates(100, 100, 90, spread_percent=None), ["n2"]),
        (rates(103, 100, 100, 97, 80), []),  # five deviations are 22%
        (rates(103, 100, 100, 97, 75), ["n4"]),
        ([cpu("latency", 1, latency_ns=ns, host=f"n{ns}") for ns in (100, 106)], ["n106"]),
        ([cpu("latency", 1, latency_ns=ns, host=f"n{ns}") for ns in (100, 105.2)], []),
        ([cpu(gbps=100, rank=0), cpu(gbps=50, rank=1)], ["alpha"]),
    ],
)
def test_the_rule_for_similar_processors(outliers, rows, slow):
    outcome = outliers(rows)
    assert [machine for machine, _ in named(outcome)] == slow
    assert outcome.status == (4 if slow else 0)


@pytest.mark.parametrize("finding", ["starved", "oversubscribed", "in-cache"])
@pytest.mark.parametrize("gbps", [10, 1000])
def test_some_findings_keep_a_row_out_of_its_group(outliers, finding, gbps):
    outcome = outliers([*rates(100, 100), gpu(gbps=gbps, findings=finding)], style="table")
    assert (outcome.status, outcome.out[:11]) == (3, "No outliers")
    assert "Unknown: alpha" in outcome.out


def test_a_fault_has_its_uuid_and_a_repair_is_listed(outliers):
    rows = [
        row for host in "abc" for row in check(host, speeds={"gpu1": 0.5} if host == "b" else {})
    ]
    [found] = parsed(outliers(rows).out)
    assert (found["UUID"], found["verdict"], found["difference"]) == (
        uuid("b", 1),
        "faulty",
        "-50.0",
    )
    outcome = outliers(rows + check("b", day=2), style="table")
    assert (outcome.status, "Fixed: b gpu1: its memory is slower" in outcome.out) == (0, True)


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("--nodes 1 --gpus 4 --min-gbps gpu=3000,CPU=400000MB/s --min-gbps host-link=55", 0),
        ("--min-gbps 55", 0),
        ("--min-gbps 56", 4),
        ("--min-gbps peer-link=371", 4),
        ("--nodes 2", 4),
        ("--gpus 5", 4),
        *(
            (f"--min-gbps {bad}", 2)
            for bad in ("disk=1", "gpu=", "gpu=0", "gpu=-1", "gpu=nan", "gpu=1,gpu=2", "gpu=4,000")
        ),
        ("--nodes many", 2),
    ],
)
def test_a_contract_on_the_command_line(outliers, options, status):
    assert outliers(check("a"), *options.split()).status == status


def test_half_of_a_machines_ranks_at_half_speed_are_named(outliers):
    [found] = parsed(outliers([cpu(gbps=100 if n < 2 else 50 - n, rank=n) for n in range(4)]).out)
    assert (found["on"], found["worst case"].endswith(", rank 3")) == ("cpu", True)


def test_a_cpu_and_its_numa_node_count_as_one_processor(outliers):
    rows = [cpu(host=host, on=on) for host in "ab" for on in ("cpu", "numa0")]
    assert outliers(rows, style="table").out.startswith("No outliers among 2 processors on 2 ")
