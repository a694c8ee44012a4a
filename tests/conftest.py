"""Fixtures that run the built programs as a user would, in a clean environment."""

import csv
import io
import json
import os
import re
import shlex
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("POLYSTREAM_BUILD", Path(__file__).parent.parent / "build")).resolve()
EMULATOR = shlex.split(os.environ.get("POLYSTREAM_EMULATOR", ""))
TIMEOUT_SECONDS = 600 if EMULATOR else 120
# What the shell or batch job that runs the tests must not pass on to the program.
CLEARED_PREFIXES = (
    *("OMP_", "GOMP_", "KMP_", "HWLOC_", "POLYSTREAM_", "CUDA_VISIBLE_", "CUDA_LAUNCH_"),
    *("SLURM_", "SLURMD_", "PBS_", "LSB_", "PMI_", "PMIX_", "OMPI_COMM_", "LC_", "LANG", "COLUMNS"),
)
# CI installs every program and module, so there a test is skipped only for what the machine is.
ABOUT_THE_MACHINE = re.compile(
    r"this (system|machine|processor)|\b(CPUs|GPUs?|cores|hardware threads)\b"
    r"|ulimit|AddressSanitizer"
)


def pytest_configure():
    """Under nohup, children would inherit an ignored SIGHUP. They do not inherit a handler."""
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: None)


def forbid_skip_in_ci(report):
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        *_, reason = report.longrepr
        if not ABOUT_THE_MACHINE.search(reason):
            report.outcome, report.longrepr = "failed", f"CI does not allow this: {reason}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    forbid_skip_in_ci((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    forbid_skip_in_ci((yield).get_result())


def in_bytes(topology):
    """RHEL 8's hwloc would read 16KiB as 16."""
    return re.sub(
        r"(\d+)([KMG])iB", lambda size: str(int(size[1]) << 10 * " KMG".index(size[2])), topology
    )


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def rows(self):
        """Standard output as CSV: a dictionary of strings per row."""
        return list(csv.DictReader(io.StringIO(self.stdout, newline=""), strict=True))

    @property
    def json(self):
        return json.loads(self.stdout)


class Program:
    """Call it with arguments. `env` adds variables (None removes one), `prefix` is a launcher."""

    def __init__(self, path, env=None):
        self.path = Path(path)
        self.env = env or {}

    def command(self, *arguments, prefix=()):
        return [str(word) for word in (*prefix, *EMULATOR, self.path, *arguments)]

    def environment(self, env=None):
        kept = {k: v for k, v in os.environ.items() if not k.startswith(CLEARED_PREFIXES)}
        merged = {**kept, **self.env, **(env or {})}
        if merged.get("HWLOC_SYNTHETIC"):
            merged["HWLOC_SYNTHETIC"] = in_bytes(merged["HWLOC_SYNTHETIC"])
        return {name: str(value) for name, value in merged.items() if value is not None}

    def start(self, *arguments, env=None, prefix=(), **popen):
        """Start without waiting. Output is piped, as bytes, unless `popen` says otherwise."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = self.command(*arguments, prefix=prefix)
        return subprocess.Popen(command, env=self.environment(env), **{**pipes, **popen})

    @staticmethod
    def finish(process, timeout=TIMEOUT_SECONDS):
        """Wait for a process from `start`, and kill it if it outlasts the timeout."""
        with process:
            try:
                output = process.communicate(timeout=timeout)
            except subprocess.TimeoutExpired:
                process.kill()
                raise
        stdout, stderr = (text or b"" for text in output)
        return Result(process.returncode, stdout.decode(), stderr.decode(errors="replace"))

    def __call__(self, *arguments, timeout=TIMEOUT_SECONDS, **options):
        return self.finish(self.start(*arguments, **options), timeout)

    def rows(self, *arguments, status=0, **options):
        """The rows of a run with --csv that must end with `status`."""
        result = self(*arguments, "--csv", **options)
        assert result.status == status, result.stderr + result.stdout
        return result.rows


@pytest.fixture(scope="session")
def program():
    """Any program in the build folder, by name; the test is skipped if it is not built."""

    def find(name, env=None):
        if not (BUILD / name).exists():
            pytest.skip(f"{BUILD / name} is not built")
        return Program(BUILD / name, env)

    return find


@pytest.fixture(scope="session")
def polystream():
    """The real program. It sees no GPU unless a test passes CUDA_VISIBLE_DEVICES."""
    if not (BUILD / "polystream").exists():
        pytest.fail(f"{BUILD / 'polystream'} is not built: run make")
    return Program(BUILD / "polystream", {"CUDA_VISIBLE_DEVICES": ""})


@pytest.fixture(scope="session")
def never_starved(program, polystream):
    """For a test of a missed floor: on a busy machine the real program's verdict is `unknown`."""
    return program("polystream-steady", polystream.env)


@pytest.fixture(scope="session")
def sim(program):
    """The same program on the simulated CUDA runtime."""
    return program("polystream-sim")


@pytest.fixture(scope="session")
def faulty(program):
    """The CPU build with the faults of tests/faults.c, which FAULT in `env` selects."""
    return program("polystream-faulty")
