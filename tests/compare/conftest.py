import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
sys.path.insert(0, str(SCRIPTS))

PROGRAMS = "polystream likwid-bench stream cuda-stream nvbandwidth multichase yardstick ncu"
PROGRAMS += " cuda-l2-cache gups cuda-small-kernels multiload"


class Arena:
    """A folder of stand-ins, which is all of PATH, and what running them left behind."""

    def __init__(self, folder):
        self.programs = folder / "programs"
        self.output = folder / "results"
        self.log = folder / "calls"
        self.programs.mkdir()
        self.log.touch()
        source = Path(__file__).with_name("compare_stand_in.py").read_text()
        for name in PROGRAMS.split():
            (self.programs / name).write_text(f"#!{sys.executable} -S\n{source}")
            (self.programs / name).chmod(0o755)

    def run(self, launcher, line, faults=""):
        command = [sys.executable, SCRIPTS / f"polystream-{launcher}", "--output", self.output]
        return subprocess.run(
            [*command, "--polystream", "polystream", *line.split()],
            env={"PATH": str(self.programs), "CALLS": str(self.log), "FAULTS": faults},
            capture_output=True,
            text=True,
            check=False,
        )

    def rows(self, pattern):
        (file,) = self.output.glob(pattern)
        return list(csv.DictReader(file.read_text().splitlines()))

    def calls(self, name=None):
        calls = map(json.loads, self.log.read_text().splitlines())
        return [call for call in calls if name in (None, call["name"])]


@pytest.fixture
def arena(tmp_path):
    return Arena(tmp_path)
