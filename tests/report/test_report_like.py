"""polystream-mpi's table and polystream-report name the same processors, on any fleet."""

import csv
import io
import json
import random
import subprocess

import pytest
from report_samples import cpu, gpu, parsed


def made_up_fleet(seed):
    chance = random.Random(seed)
    rows = []
    scatter = chance.choice([0, 0.002, 0.02, 0.06])
    for rank in range(chance.choice([1, 2, 3, 4, 9, 30])):
        jobs = [(cpu, "triad", {"threads": chance.choice([8, 8, 8, 4])}), (cpu, "latency", {})]
        for index in range(chance.choice([0, 1, 2, 2])):
            on = {"on": f"gpu{index}", "device": chance.choice(["Large", "Large", "Small"])}
            jobs += [(gpu, "read", on), (gpu, "copy", {**on, "source": f"gpu{1 - index}"})]
        for make, kernel, cells in chance.choices(jobs, k=len(jobs)):
            speed = chance.gauss(1, scatter) * chance.choice([1] * 8 + [0.96, 0.94, 0.9, 0.5])
            row = make(kernel, 100 * speed, host=f"n{rank // 2}", rank=rank, **cells)
            row["latency_ns"] = 90 / speed if kernel == "latency" else None
            row["link_gbps"] = 50 * speed if "source" in cells else None
            row["spread_percent"] = chance.choice([None, 0.1, 0.1, 2, 8])
            row["findings"] = chance.choice([""] * 12 + ["in-cache", "oversubscribed", "starved"])
            rows.append(row)
    return rows


@pytest.mark.parametrize("seed", range(40))
def test_both_name_the_same_processors(report, built, repository, tmp_path, seed):
    schema = json.loads((repository / "scripts/polystream_report/schema.json").read_text())
    names = [column["name"] for column in schema["columns"]]
    lines = [
        ["" if row.get(n) is None else str(row[n]) for n in names] for row in made_up_fleet(seed)
    ]
    text = io.StringIO()
    csv.writer(text).writerows([names, *lines])
    (tmp_path / "fleet.csv").write_text(text.getvalue())
    found = parsed(report("outliers", tmp_path / "fleet.csv", "--format", "csv").out)
    tabbed = "".join("\t".join(line) + "\t\n" for line in lines)
    named = subprocess.check_output([built("name_outliers")], input=tabbed, text=True)
    in_c = sorted(tuple(line.split()[:2]) for line in named.splitlines())
    # The report also names a node that has a GPU fewer, which has no group's figure.
    assert in_c == sorted((row["machine"], row["on"]) for row in found if row["group"])
