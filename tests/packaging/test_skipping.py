"""A test that lacks a program or a module is skipped for a user, and fails in CI."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

LACKING = {
    "simulator": "def test(sim): pass",
    "module": "import pytest\npytest.importorskip('no_such_module')",
    "tool": "import pytest\n@pytest.mark.skipif(True, reason='needs promtool')\ndef test(): pass",
    "hardware": "import pytest\ndef test(): pytest.skip('this processor has no avx512')",
}


@pytest.mark.parametrize(("ci", "closing"), [("", "4 skipped in"), ("true", "1 skipped, 3 errors")])
def test_only_the_hardware_excuses_a_test_in_ci(tmp_path, ci, closing):
    shutil.copy(Path(__file__).parents[1] / "conftest.py", tmp_path)
    for name, source in LACKING.items():
        (tmp_path / f"test_{name}.py").write_text(source)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors"],
        cwd=tmp_path,
        env={**os.environ, "CI": ci, "POLYSTREAM_BUILD": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.stdout.splitlines()[-1].startswith(closing)
    assert (done.returncode != 0) == bool(ci)
