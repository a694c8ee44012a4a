"""Verdicts on seeded fleets, against the faults that were planted in them. See README.md."""

import os

import pytest
from fleet_checking import Audit
from fleet_drawing import draw_fleet
from fleet_running import Pool, node_name

first, _, last = os.environ.get("POLYSTREAM_FLEETS", "1-40").partition("-")
SEEDS = range(int(first), int(last or first) + 1)


def test_no_sick_part_passes_and_no_healthy_one_is_blamed(program, tmp_path):
    pytest.importorskip("pandas")
    from polystream_report.judge.fleet import judge
    from polystream_report.reading.files import load

    pool, audit = Pool(program("polystream-steady"), tmp_path), Audit()
    folder = tmp_path / "results"
    folder.mkdir()
    for seed in SEEDS:
        fleet = draw_fleet(seed)
        runs = [pool.run(node) for node in fleet]
        files = [folder / f"{node_name(number)}.csv" for number in range(len(fleet))]
        for number, (file, run) in enumerate(zip(files, runs)):
            file.write_text(run.renamed(number))
        audit.check(seed, fleet, runs, judge(load(files)))
    print("", *(f"{count:7} {what}" for what, count in sorted(audit.counts.items())), sep="\n")
    assert audit.counts["fleets"] > 0
    if audit.errors:
        pytest.fail("\n".join(audit.errors), pytrace=False)
