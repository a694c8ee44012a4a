"""What the docs of a release told people to type still works."""

from pathlib import Path

import pytest

COMMANDS = [
    line
    for path in sorted(Path(__file__).with_name("fixtures").glob("commands-*.txt"))
    for line in path.read_text().splitlines()
    if not line.startswith("#")
]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_released_command_has_cases_that_can_run(sim, tmp_path, command):
    reference = Path(__file__).with_name("fixtures") / "version-1-simulated.csv"
    (tmp_path / "good-node.csv").symlink_to(reference)
    result = sim(*command.split(), "--dry-run", env={"SIM_FEATURES": "pageable"}, cwd=tmp_path)
    assert result.status == 0, result.stderr
    assert [case for case in result.stdout.splitlines()[1:] if "skipped" not in case] != []
