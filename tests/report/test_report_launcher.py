import os
import shutil
import subprocess
import sys

from report_samples import cells_of, cpu, csv_text, save


def launch(*arguments, **options):
    return subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, check=False, **options
    )


def test_an_installed_copy_finds_its_package_through_a_link(tmp_path, repository):
    (tmp_path / "prefix/bin").mkdir(parents=True)
    installed = shutil.copy(repository / "scripts/polystream-report", tmp_path / "prefix/bin")
    package = tmp_path / "prefix/share/polystream/polystream_report"
    shutil.copytree(repository / "scripts/polystream_report", package)
    (tmp_path / "link").symlink_to(installed)
    done = launch("link", "html", save(tmp_path / "r.csv", [cpu()]), "-o", "p.html", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "No faults" in (tmp_path / "p.html").read_text()


def test_results_can_come_down_a_pipe(tmp_path, repository):
    old, new = save(tmp_path / "old.csv", [cpu()]), csv_text(cells_of([cpu(gbps=20)]))
    done = launch(repository / "scripts/polystream-report", "compare", old, "/dev/stdin", input=new)
    assert done.returncode == 4
    assert "1 slower" in done.stdout


def test_an_ascii_terminal_still_gets_the_verdict(tmp_path, repository):
    path = save(tmp_path / "r.csv", [cpu(host="nœud")])
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = launch(repository / "scripts/polystream-report", "compare", path, path, env=ascii_only)
    assert done.returncode == 0
    assert done.stdout.startswith(r"n\u0153ud: ")


def test_a_missing_library_is_named_with_its_package(repository):
    done = launch("-S", "-E", repository / "scripts/polystream-report", "--help")
    assert done.returncode == 1
    assert "python3-pandas" in done.stderr
    assert "Traceback" not in done.stderr
