"""Installs this tree as a user would get it, from the archive or a clone, and runs it."""

import csv
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
NINE_KERNELS = ["read", "write", "copy", "mul", "add", "triad", "quadad", "pentad", "hexad"]
# The make that runs these tests exports its own settings; only where to find things is kept.
KEPT = ("PATH", "HOME", "HWLOC_PREFIX", "CC", "MPICC", "LD_LIBRARY_PATH", "PYTHONPATH")
ENVIRONMENT = {name: os.environ[name] for name in KEPT if name in os.environ}
MAKE = ("make", f"-j{os.cpu_count()}", "NVCC=", "CFLAGS=-O0", f"PYTHON={sys.executable}")


def run(*command, cwd, **variables):
    done = subprocess.run(
        command, cwd=cwd, env=ENVIRONMENT | variables, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def add_loops(tree):
    """The kernels are most of a build's time, so a tree gets those of the build under test."""
    (tree / "build/obj").mkdir(parents=True)
    tomorrow = time.time() + 24 * 3600  # newer than all that make will write
    for loops in (ROOT / os.environ.get("POLYSTREAM_BUILD", "build")).glob("obj/loops_*.o"):
        os.utime(shutil.copy(loops, tree / "build/obj"), (tomorrow, tomorrow))


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """A repository whose one commit is the working tree, so uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("origin") / "polystream"
    ignored = shutil.ignore_patterns(".*", "build", "COMMIT", "__pycache__")
    shutil.copytree(ROOT, folder, ignore=ignored)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@localhost")
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Snapshot"]):
        run(*git, *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def commit(origin):
    return run("git", "rev-parse", "--short", "HEAD", cwd=origin).strip()


@pytest.fixture(scope="module")
def clone(origin, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    run("git", "clone", origin.as_uri(), ".", cwd=folder)
    add_loops(folder)
    return folder


@pytest.fixture(scope="module", params=["archive", "clone"])
def prefix(request, clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    source = clone
    if request.param == "archive":
        run(*MAKE, "dist", cwd=clone)
        (archive,) = clone.glob("build/polystream-*.tar.gz")
        run("tar", "xf", archive, cwd=folder)
        source = folder / archive.name.removesuffix(".tar.gz")
        add_loops(source)
    run(*MAKE, "install", f"PREFIX={folder}/my tools", cwd=source)
    if source != clone:
        shutil.rmtree(source)
    return folder / "my tools"


@pytest.fixture
def staged(clone, tmp_path):
    """Runs a goal as a distribution's package build does; returns the files staged after it."""

    def make(goal):
        run(*MAKE, goal, f"DESTDIR={tmp_path}", "PREFIX=/opt/ps", cwd=clone)
        return files_in(tmp_path)

    return make


def test_uninstall_removes_what_was_staged_and_nothing_else(staged, tmp_path):
    (tmp_path / "opt/ps/bin").mkdir(parents=True)
    (tmp_path / "opt/ps/bin/polystream-notes").touch()
    files = staged("install")
    assert files >= {
        "opt/ps/bin/polystream",
        "opt/ps/share/polystream/batch/slurm-mpi.sh",
        "opt/ps/share/polystream/sites/prometheus-alerts.yml",
        "opt/ps/share/polystream/sites/spack_package.py",
        "opt/ps/share/doc/polystream/docs/clusters.md",
    }
    assert all(name.startswith("opt/ps/") for name in files)
    has_mpi = bool(ENVIRONMENT.get("MPICC", shutil.which("mpicc")))
    assert ("opt/ps/bin/polystream-mpi" in files) == has_mpi
    assert staged("uninstall") == {"opt/ps/bin/polystream-notes"}


def test_make_run_prints_nothing_but_the_results(clone):
    out = run(*MAKE, "run", "ARGS=--csv --size 1M --samples 2", cwd=clone)
    assert [row["kernel"] for row in csv.DictReader(out.splitlines())] == NINE_KERNELS


def test_the_main_job_runs_and_its_report_is_drawn(prefix, tmp_path):
    pytest.importorskip("pandas")
    run(prefix / "bin/polystream", "--size=1M", "--samples=2", "--output=r.csv", cwd=tmp_path)
    rows = csv.DictReader((tmp_path / "r.csv").read_text().splitlines())
    assert [(row["kernel"], row["status"]) for row in rows] == [(k, "ok") for k in NINE_KERNELS]
    run(prefix / "bin/polystream-report", "html", "r.csv", "--output", "r.html", cwd=tmp_path)
    assert "hexad" in (tmp_path / "r.html").read_text()


@pytest.mark.skipif(not shutil.which("reframe"), reason="needs reframe")
def test_the_reframe_check_finds_the_program_and_passes(prefix, tmp_path):
    check = prefix / "share/polystream/sites/reframe_check.py"
    out = run(
        *("reframe", "-c", check, "-r", "-S", "options=--size 1M --samples 2 --min-gbps 0.0001"),
        cwd=tmp_path,
        HOME=str(tmp_path),
        PATH=f"{prefix}/bin:{os.environ['PATH']}",
    )
    assert re.search(r"PASSED.* Ran 1/1 ", out)
    assert "P: triad_on_numa" in out


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_and_picture_of_the_installed_pages_works(prefix):
    links = [
        (page, link)
        for page in (prefix / "share/doc/polystream").rglob("*.md")
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text())
    ]
    assert any(page.name == "README.md" and link.endswith(".png") for page, link in links)

    def works(page, link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors_in(target))

    assert [f"{page.name}: {link}" for page, link in links if not works(page, link)] == []


def test_the_spack_package_names_this_versions_archive(prefix):
    version = run(prefix / "bin/polystream", "--version", cwd=prefix).split()[1]
    package = (prefix / "share/polystream/sites/spack_package.py").read_text()
    assert f'/polystream-{version}.tar.gz"' in package
    assert f'version("{version}")' in package


def test_the_version_names_the_commit(prefix, commit):
    assert commit in run(prefix / "bin/polystream", "--version", cwd=prefix)


@pytest.mark.skipif(not shutil.which("man"), reason="needs man")
def test_man_finds_the_page(prefix):
    assert "--kernel" in run("man", "-M", prefix / "share/man", "polystream", cwd=prefix)


def test_bash_loads_the_completion(prefix):
    script = ". share/bash-completion/completions/polystream && complete -p polystream"
    assert run("bash", "-c", script, cwd=prefix).startswith("complete ")
