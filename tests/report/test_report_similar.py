"""polystream and polystream-report find the same processors slow or split, on any fleet."""

import random
import subprocess

import pytest
from report_samples import cpu, csv_text, gpu

from polystream_report.judge.similar import standings
from polystream_report.reading.files import load
from polystream_report.schema import COLUMNS


def made_up_fleet(seed):
    chance = random.Random(seed)
    rows = []
    scatter = chance.choice([0, 0.002, 0.02, 0.06])
    slowdowns = [1] * chance.choice([1, 4, 8]) + [0.96, 0.94, 0.89, 0.5]
    for number in range(chance.choice([1, 2, 3, 4, 5, 9, 30])):
        jobs = [(cpu, "triad", {"threads": chance.choice([8, 8, 8, 4])}), (cpu, "latency", {})]
        for index in range(2):
            on = {"on": f"gpu{index}", "device": chance.choice(["Large", "Large", "Small"])}
            jobs += [(gpu, "read", on), (gpu, "copy", {**on, "source": f"gpu{1 - index}"})]
        for make, kernel, cells in jobs:
            speed = chance.gauss(1, scatter) * chance.choice(slowdowns)
            row = make(kernel, 100 * speed, host=f"n{number}", **cells)
            row["latency_ns"] = 90 / speed if kernel == "latency" else None
            row["link_gbps"] = 50 * speed if "source" in cells else None
            row["spread_percent"] = chance.choice([None, 0.1, 0.1, 2, 8, 25])
            row["findings"] = chance.choice([""] * 12 + ["in-cache", "oversubscribed", "starved"])
            rows.append(row)
    return rows


@pytest.mark.parametrize("seed", range(40))
def test_both_name_the_same_processors(built, tmp_path, seed):
    fleet = made_up_fleet(seed)
    lines = [["" if row.get(n) is None else str(row[n]) for n in COLUMNS] for row in fleet]
    (tmp_path / "fleet.csv").write_text(csv_text([list(COLUMNS), *lines]))
    table = standings(load([tmp_path / "fleet.csv"]).rows, 5)
    in_python = [
        f"{machine} {on} {word}"
        for word, found in (("slow", table["behind"]), ("split", table["split"]))
        for machine, on in table.loc[found, ["machine", "on"]].to_numpy()
    ]
    tabbed = "".join("\t".join(line) + "\t\n" for line in lines)
    in_c = subprocess.check_output([built("name_outliers")], input=tabbed, text=True).splitlines()
    assert sorted(in_python) == sorted(in_c)
