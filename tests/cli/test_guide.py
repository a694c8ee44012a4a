"""The guide's commands run, in order, on a small simulated machine."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from cpu_runs import MIB, synthetic, sysroot
from simulated import machine

ROOT = Path(__file__).parents[2]
REPORT = [sys.executable, str(ROOT / "scripts/polystream-report")]
SECTIONS = re.split(r"^## ", (ROOT / "docs/guide.md").read_text(), flags=re.MULTILINE)
TASKS = {text.splitlines()[0]: text for text in SECTIONS if "```sh" in text}
# These judge this machine's speed, so "verified, but slow" is as good as a pass.
JUDGING = ("--min-gbps", "--expect", "--check", " compare ")


@pytest.mark.parametrize("task", TASKS)
def test_a_task_of_the_guide(sim, tmp_path, task):
    small = machine(sim, GPUS=1, MEMORY="4M", L2="16K", MEMORY_GBPS=1, HOST_GBPS=0.2, PASS_US=100)
    host = synthetic("pack:1 [numa(memory=4GB)] l3:1(size=64KiB) core:2 pu:1")
    env = small.environment({**host, **sysroot(tmp_path / "root", available=32 * MIB)})
    functions = (
        f'polystream() {{ {shlex.join(small.command())} "$@"; }}; '
        f'polystream-report() {{ {shlex.join(REPORT)} "$@"; }}; '
    )
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", TASKS[task], re.DOTALL):
        commands = block.splitlines() if language == "sh" else [block]
        for command in commands:
            line = functions + command.replace("30m", "0.3s").replace("10s", "0.1s")
            words = ["bash", "-ec", line] if language == "sh" else [sys.executable, "-c", command]
            done = subprocess.run(
                words, cwd=tmp_path, env=env, capture_output=True, text=True, check=False
            )
            allowed = (0, 4, 5) if any(word in command for word in JUDGING) else (0,)
            busy = re.search("idle machine|other work", done.stdout + done.stderr)
            allowed += (3, 5) * bool(busy)
            assert done.returncode in allowed, f"{command}\n{done.stdout}{done.stderr}"
            assert done.stdout or done.returncode or command.startswith("mkdir"), command
