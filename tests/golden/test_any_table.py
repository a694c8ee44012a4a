"""What holds of every table, for command lines that nobody chose."""

import csv
import random
import re

import pytest
from steady import fits_the_screen, steady_machine

CHOICES = {
    "--on": ["cpu", "gpu0", "each-gpu", "all-gpus", "cpu+gpu0", "each-numa", "gpu0,all-gpus"],
    "--kernel": ["read", "read,copy", "memcpy,triad", "read,latency", "write,write"],
    "--from": ["cpu", "cpu,own", "each-gpu", "each-peer", "each-numa", "numa0+numa1"],
    "--to": ["cpu", "each-gpu", "own,numa1"],
    "--size": ["64K", "16K,128K", "1%", "L2,auto", "8G"],
    "--type": ["float", "float,double"],
    "--stride": ["64,512"],
    "--random": ["1K,4K"],
    "--launch": ["stream", "fused,stream,graph"],
    "--threads": ["1,2"],
    "--block-size": ["32,64"],
    "--backend": ["managed", "host,device,pinned"],
    "--preset": ["levels", "health"],
    "--both-ways": [None],
    "--verbose": [None],
}


def draw(seed):
    chance = random.Random(seed)
    names = {"--on", "--kernel", *chance.sample(sorted(CHOICES), 4)}
    words = [word for name in sorted(names) for word in (name, chance.choice(CHOICES[name]))]
    return [word for word in words if word is not None]


@pytest.mark.parametrize("seed", range(60))
def test_a_table_fits_the_screen_and_explains_its_marks(program, tmp_path, seed):
    env = steady_machine(tmp_path, sockets=2, gpus=3)
    arguments = (*draw(seed), "--samples", 1, "--output", tmp_path / "rows.csv")
    result = program("polystream-steady")(*arguments, env=env)
    assert result.status in (0, 2, 3, 4), result.stderr
    if not result.stdout:
        assert result.stderr.startswith("polystream: ")
        return
    assert fits_the_screen(result.stdout), result.stdout
    marks = {m for text in re.findall(r"\[([\d,+]+)\]", result.stdout) for m in text.split(",")}
    assert sorted(marks) == sorted(re.findall(r"^  \[([\d+]+)\] ", result.stdout, re.MULTILINE))


@pytest.mark.parametrize("seed", range(20))
def test_verbose_has_a_line_for_every_row(program, tmp_path, seed):
    env = steady_machine(tmp_path, sockets=2, gpus=3)
    outputs = ("--output", tmp_path / "rows.csv", "--output", tmp_path / "table.md")
    result = program("polystream-steady")(
        *draw(seed), "--samples", 1, "--verbose", *outputs, env=env
    )
    if not result.stdout:
        assert result.status in (2, 3)
        return
    rows = csv.DictReader((tmp_path / "rows.csv").read_text().splitlines())
    # Latencies do not add up, so their total is not shown.
    shown = [row for row in rows if (row["scope"], row["kernel"]) != ("total", "latency")]
    table = (tmp_path / "table.md").read_text()
    assert table.count("\n| ") - table.count("\n|---") == len(shown), table
