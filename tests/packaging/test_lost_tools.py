"""`sudo make install` may get a PATH that lacks the tools of the build."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize("words, is_refused", [((), True), (("MPICC=",), False)])
def test_install_leaves_a_tool_out_only_when_told_to(tmp_path, words, is_refused):
    (tmp_path / "settings").mkdir()
    (tmp_path / "settings/mpi").write_text("/opt/mpi/bin/mpicc\n")
    for tool in ("make", "cat"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    done = subprocess.run(
        ["make", "--dry-run", "install", f"BUILD={tmp_path}", "NVCC=", *words],
        cwd=ROOT,
        env={"PATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode != 0) == is_refused, done.stderr
    assert ("was built with /opt/mpi/bin/mpicc" in done.stderr) == is_refused
