import pytest
from steady import steady_machine


@pytest.fixture
def steady(program, tmp_path):
    def run(arguments, **machine):
        env = steady_machine(tmp_path / "root", **machine)
        return program("polystream-steady")(*arguments.split(), env=env, cwd=tmp_path)

    return run
