"""scripts/setup.sh on a pretend machine, whose whole PATH is stand-ins and a few core tools."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CORE_TOOLS = ["cat", "cut", "dirname", "env", "mktemp", "paste", "printenv", "rm", "sort", "tr"]

# A header exists once a file of its name does.
COMPILER = """
case "$(cat) $*" in
*private/include*) ;;
*hwloc.h*) [ -e "$MACHINE/hwloc.h" ] ;;
*omp.h*) [ -e "$MACHINE/omp.h" ] ;;
esac
"""
INSTALLER = """
echo "${0##*/} $*" >> "$MACHINE/calls"
echo progress
case $* in *hwloc*) : > "$MACHINE/hwloc.h" ;; esac
case $* in *gcc*) : > "$MACHINE/omp.h" ;; esac
"""
SUDO = """
[ "$1" != -n ] || exit 0
printf 'sudo ' >> "$MACHINE/calls"
exec "$@"
"""


class Machine:
    def __init__(self, folder):
        self.folder = folder
        for name in CORE_TOOLS:
            (folder / name).symlink_to(shutil.which(name))
        (folder / "calls").touch()
        (folder / "omp.h").touch()
        self.add("cc", COMPILER)
        self.add("id", "echo 0")

    def add(self, name, script):
        (self.folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / name).chmod(0o755)

    def run(self, *command, **variables):
        return subprocess.run(
            command,
            env={"PATH": str(self.folder), "MACHINE": str(self.folder), **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )

    def setup(self, *arguments, **variables):
        return self.run(ROOT / "scripts/setup.sh", *arguments, **variables)

    def calls(self):
        return (self.folder / "calls").read_text().splitlines()


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize(
    ("manager", "package"), [("apt-get", "libhwloc-dev"), ("dnf", "hwloc-devel")]
)
def test_only_what_is_lacking_is_installed_and_only_once(machine, manager, package):
    machine.add(manager, INSTALLER)
    done = machine.setup("run")
    assert (done.returncode, done.stdout) == (0, "")
    assert f"installing with {manager}: {package}\n" in done.stderr
    calls = machine.calls()
    assert calls[-1].endswith(f" {package}")
    assert "gcc" not in calls[-1]

    again = machine.setup("run")
    assert (again.returncode, again.stderr, machine.calls()) == (0, "", calls)


def test_a_compiler_without_openmp_counts_as_lacking(machine):
    machine.add("dnf", INSTALLER)
    (machine.folder / "omp.h").unlink()
    assert machine.setup("run").returncode == 0
    assert machine.calls() == ["dnf install -y gcc hwloc-devel"]


def test_a_user_installs_through_sudo(machine):
    machine.add("id", "echo 1000")
    machine.add("dnf", INSTALLER)
    machine.add("sudo", SUDO)
    assert machine.setup("run").returncode == 0
    assert machine.calls() == ["sudo dnf install -y hwloc-devel"]


@pytest.mark.parametrize("has_sudo", [False, True])
def test_without_the_right_the_packages_and_variables_are_named(machine, has_sudo):
    machine.add("id", "echo 1000")
    machine.add("apt-get", INSTALLER)
    if has_sudo:
        machine.add("sudo", "exit 1")
    done = machine.setup("test")
    assert (done.returncode, machine.calls()) == (1, [])
    for words in ("root or sudo", "libhwloc-dev", "libopenmpi-dev", "HWLOC_PREFIX", "MPICC"):
        assert words in done.stderr


def test_an_empty_mpicc_needs_no_mpi(machine):
    assert "openmpi" in machine.setup("test").stderr
    assert "openmpi" not in machine.setup("test", MPICC="").stderr


def test_a_private_hwloc_needs_no_package_manager(machine):
    assert "neither apt nor dnf" in machine.setup("run").stderr
    done = machine.setup("run", HWLOC_PREFIX="/opt/private")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("variable", "value", "lacks"),
    [("HWLOC_PREFIX", "/opt/typo", "hwloc"), ("PYTHON", "/opt/venv/python", "pandas")],
)
def test_a_broken_private_copy_is_named_and_nothing_is_installed(machine, variable, value, lacks):
    machine.add("apt-get", INSTALLER)
    done = machine.setup("report", **{variable: value})
    assert (done.returncode, machine.calls()) == (1, [])
    assert f"{variable}={value} gives no working {lacks}" in done.stderr


@pytest.mark.parametrize(
    ("installer", "words"), [("exit 1", "dnf could not install"), ("", "still not usable: hwloc")]
)
def test_an_installation_that_does_not_help_fails(machine, installer, words):
    machine.add("dnf", installer)
    done = machine.setup("run")
    assert done.returncode == 1
    assert words in done.stderr


def test_the_python_on_path_is_kept_only_where_it_has_the_modules(machine):
    (machine.folder / "pytest.py").touch()
    machine.add("python3", f'PYTHONPATH="$MACHINE" exec {sys.executable} -S "$@"')
    assert machine.setup("--python", "test-gpu").stdout == "python3\n"
    assert machine.setup("--python", "report").stdout == "/usr/bin/python3\n"


def test_an_unknown_goal_is_refused(machine):
    done = machine.setup("everything")
    assert done.returncode == 2
    assert "'everything'" in done.stderr


@pytest.mark.parametrize("goal", ["run", "test"])
def test_nothing_is_compiled_before_set_up_has_succeeded(machine, goal):
    for name in ("find", "mkdir", "nproc"):
        (machine.folder / name).symlink_to(shutil.which(name))
    build = machine.folder / "build"
    make = [shutil.which("make"), "-C", ROOT, "-j8", f"BUILD={build}", "NVCC=", goal, "all"]
    done = machine.run(*make)
    assert done.returncode != 0
    assert "libhwloc-dev" in done.stderr
    assert not build.exists()
