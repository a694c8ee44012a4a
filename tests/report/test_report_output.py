"""Pages and pictures are replaced whole or not at all."""

import os
import resource
import subprocess
import sys

import pytest
from report_samples import cpu, save


@pytest.mark.parametrize(
    ("command", "output", "name"), [("html", "p.html", "p.html"), ("plot", ".", "cases.png")]
)
def test_a_full_disk_keeps_the_earlier_file_and_names_it(
    tmp_path, repository, report, command, output, name
):
    arguments = [command, save(tmp_path / "r.csv", [cpu()]), "-o", tmp_path / output]
    assert report(*arguments).status == 0
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = subprocess.run(
        [sys.executable, "-B", repository / "scripts/polystream-report", *arguments],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, f"{name}: File too large" in done.stderr) == (1, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_symbolic_link_and_its_targets_mode_are_kept(tmp_path, report):
    link, target = tmp_path / "link.html", tmp_path / "target.html"
    target.touch(0o640)
    link.symlink_to(target.name)
    assert report("html", save(tmp_path / "r.csv", [cpu()]), "-o", link).status == 0
    assert (link.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o640)
    assert target.read_text().endswith("</html>\n")


def test_a_pipe_is_written_and_not_replaced(tmp_path, report):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        report("html", save(tmp_path / "r.csv", [cpu()]), "-o", pipe, "--max-pictures", "0")
        assert reader.read().endswith("</html>\n")
