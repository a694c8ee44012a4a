"""Fleets of simulated nodes, as polystream really writes them, each with one thing wrong."""

import pytest
from report_samples import cells_of, csv_text, parsed
from steady import steady_machine

from polystream_report.judge.fleet import judge
from polystream_report.reading.files import load

HEALTH = "--preset health --samples 2"
PLAIN = "--on each-gpu --kernel triad,memcpy --samples 2"
PEERS = "--on each-gpu --kernel memcpy --from own --to own,each-peer --samples 2"
BURN_IN = "--on all-gpus --kernel triad --time 60 --interval 0.000002"


@pytest.fixture(scope="module")
def steady(program, tmp_path_factory):
    """The program on a node of four GPUs, with the simulator's `settings`."""
    root = tmp_path_factory.mktemp("root")
    return lambda **settings: program(
        "polystream-steady", steady_machine(root, **{"gpus": 4} | settings)
    )


@pytest.fixture(scope="module")
def measured(steady):
    known = {}

    def rows(arguments, **settings):
        if (key := (arguments, *settings.items())) not in known:
            known[key] = steady(**settings)(*arguments.split(), "--csv").rows
        return known[key]

    return rows


@pytest.fixture
def fleet(tmp_path, measured):
    """Saves three sound nodes and `odd`, all measured with the same arguments."""

    def save(arguments, odd_rows=None, folder="", day=1, **settings):
        (tmp_path / folder).mkdir(exist_ok=True)
        for name in ("a", "b", "c", "odd"):
            rows = (
                measured(arguments)
                if name != "odd"
                else odd_rows or measured(arguments, **settings)
            )
            stamp = {"node": name, "timestamp": f"2027-01-0{day}T00:00:00Z"}
            (tmp_path / folder / f"{name}.csv").write_text(
                csv_text(cells_of([r | stamp for r in rows]))
            )
        return tmp_path / folder

    return save


SLOW = {"SLOW_GPU": 2, "SLOW_FACTOR": 0.8}
NVLINKS = {"NVLINKS_DOWN": 2, "NVLINKS_DOWN_GPU": 2}
CAPPED = SLOW | {"NVML": "power-capped", "NVML_GPU": 2}


@pytest.mark.parametrize(
    ("arguments", "settings", "parts", "cause"),
    [
        (HEALTH, {}, [], ""),
        (HEALTH, SLOW, ["gpu2"], "slow"),
        (HEALTH, SLOW | {"SLOW_FACTOR": 0.93}, ["gpu2"], "slower than others"),
        (HEALTH, NVLINKS, ["gpu2"], "NVLinks"),
        (HEALTH, NVLINKS | {"NVLINK": "switch", "NVLINKS_DOWN_GPU": None}, ["all-gpus"], "peak"),
        (HEALTH, CAPPED, ["gpu2"], "power cap"),
        (HEALTH, {"PEERS": "none"}, ["all-gpus"], "no peer access"),
        (HEALTH, {"UPLINK_GBPS": 60}, ["all-gpus"], "host link"),
        (HEALTH, {"BUSY_GPU": 3}, ["gpu3"], "busy"),
        (HEALTH, {"FAULT": "drop-peer-writes", "FAULT_GPU": 1}, ["gpu1"], "failed"),
        (HEALTH, {"gpus": 3}, [""], "3 GPUs measured"),
        (PEERS, SLOW, ["gpu2"], "slower than others"),
        (PEERS, NVLINKS, ["gpu2"], "peak"),
        (PEERS, CAPPED, ["gpu2"], "power cap"),
        (PLAIN, {"BUSY_GPU": 3}, ["gpu3"], "busy"),
    ],
)
def test_a_fault_is_one_line_that_names_its_part(report, fleet, arguments, settings, parts, cause):
    outcome = report("outliers", fleet(arguments, **settings), "--format", "csv")
    found = parsed(outcome.out)
    assert [(row["machine"], row["on"]) for row in found] == [("odd", part) for part in parts]
    assert all(cause in row["why"] for row in found), found
    assert outcome.status == (4 if parts else 0)


def test_a_busy_gpu_leaves_its_node_unjudged_and_its_peers_alone(fleet):
    verdict = judge(load([fleet(HEALTH, **SLOW, NVML="other-process", NVML_GPU=2)]))
    not_ok = [
        (part.machine, part.name, part.verdict) for part in verdict.parts if part.verdict != "ok"
    ]
    assert (verdict.status, not_ok) == (3, [("odd", "gpu2", "unknown")])


@pytest.mark.parametrize("settings", [SLOW, NVLINKS, {"BUSY_GPU": 2}])
def test_a_repaired_node_passes_and_is_listed_as_fixed(report, fleet, settings):
    outcome = report(
        "outliers", fleet(HEALTH, None, "before", **settings), fleet(HEALTH, None, "after", 2)
    )
    assert (outcome.status, outcome.out.count("Fixed: "), "Fixed: odd gpu2" in outcome.out) == (
        0,
        1,
        True,
    )


def test_the_report_applies_floors_as_the_program_does(report, fleet, measured):
    floors = "gpu=3500,cpu=0.001,host-link=45,peer-link=390"
    in_program = measured(f"{HEALTH} --min-gbps {floors}", SLOW_GPU=1, SLOW_FACTOR=0.95)
    assert [row["on"] for row in in_program if row["verdict"] not in ("", "ok")] == ["gpu1"]
    saved = fleet(HEALTH, SLOW_GPU=1, SLOW_FACTOR=0.95) / "odd.csv"
    found = parsed(report("outliers", saved, "--min-gbps", floors, "--format", "csv").out)
    assert [row["on"] for row in found] == ["gpu1"]
