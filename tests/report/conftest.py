import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts"))


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def report(capsys):
    """Runs polystream-report in this process, which saves importing pandas for each test."""
    from polystream_report.cli import main

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def repository():
    return ROOT


@pytest.fixture(scope="session")
def built():
    def find(name):
        path = ROOT / os.environ.get("POLYSTREAM_BUILD", "build") / name
        if not path.exists():
            pytest.skip(f"{path} is not built")
        return path

    return find
