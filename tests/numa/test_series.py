"""Seeded commands on every shape, each held against where its pages and threads really were."""

import random

import pytest
from guest import SHAPES
from truth import BRIEF, KERNELS, check

COMMANDS_A_SHAPE = 21


def draw_memory(draw, with_memory):
    one, other = (f"numa{node}" for node in draw.sample(with_memory, 2))
    split = f"{one}:{draw.randint(1, 4)}+{other}:{draw.randint(1, 4)}"
    return draw.choice(["cpu", one, f"{one}+{other}", split, split, "all-numa"])


def draw_arguments(draw, nodes):
    with_memory = [index for index, node in enumerate(nodes) if node.mib]
    one = f"numa{draw.choice([index for index, node in enumerate(nodes) if node.cpus])}"
    kernel = draw.choice([name for name in KERNELS if name != "hexad"])
    on = draw.choice(["cpu", "cpu", "cpu", one, one, "all-numa"])
    words = [f"--kernel {kernel} --on {on} --size {8 * draw.randint(400_000, 900_000)}"]
    words.append("--samples 1" if kernel in ("memcpy", "latency") else BRIEF)
    if draw.random() < 0.4:
        words.append(f"--memory {draw_memory(draw, with_memory)}")
    elif KERNELS[kernel] == (1, 1) and draw.random() < 0.7:
        words.append(f"--from {draw.choice(['cpu', 'local'])} --to numa{draw.choice(with_memory)}")
    if kernel != "latency" and on == "cpu" and draw.random() < 0.5:
        words.append(f"--threads {draw.randint(1, 5)} --bind {draw.choice(['spread', 'close'])}")
    words.append(draw.choice(["", "", "--pages normal", "--lock-memory"]))
    return " ".join(words)


def draw_launcher(draw, nodes):
    """With the nodes of its memory policy, and those that it allows."""
    with_memory = [index for index, node in enumerate(nodes) if node.mib]
    some = sorted(draw.sample(with_memory, draw.randint(1, 2)))
    listed = ",".join(map(str, some))
    cpus = ",".join(map(str, sorted(draw.sample(range(4), draw.randint(2, 3)))))
    launchers = [
        (f"numactl --interleave={listed}", set(some), None),
        (f"numactl --membind={listed}", set(some), None),
        (f"numactl --physcpubind={cpus}", None, None),
        (f"confined cpuset.cpus={cpus} cpuset.mems={listed} --", None, set(some)),
    ]
    return draw.choice(launchers + [("", None, None)] * 5)


@pytest.mark.parametrize("shape", SHAPES)
def test_no_row_disagrees_with_proc(machine, shape):
    guest = machine(shape)
    draw = random.Random(shape)
    full = draw.choice([index for index, node in enumerate(guest.nodes) if node.mib and node.cpus])
    measured = 0
    for number in range(COMMANDS_A_SHAPE):
        arguments = draw_arguments(draw, guest.nodes)
        launcher, policy, allowed = draw_launcher(draw, guest.nodes)
        refuse = draw.random() < 0.25
        cached = number >= COMMANDS_A_SHAPE // 2
        # Unbound pages could move between polystream's last look and the observer's.
        balancing = not refuse and not allowed and shape != "memoryless"
        setting = (
            f"sysctl -q kernel.numa_balancing={int(balancing)}" + f"; fill_cache {full}" * cached
        )
        print(setting, ";", launcher, "observe", "--refuse" * refuse, "polystream", arguments)
        guest.run(setting)
        rows = guest.rows(arguments, launcher, refuse, statuses=(0, 3))
        # An interleaved page goes to another node if its own is full.
        policy = (
            None if policy is None else set(range(4)) if cached and "leave" in launcher else policy
        )
        strays = check(guest, rows, policy, allowed)
        assert (refuse and cached) or not any(strays)
        measured += bool(strays)
    assert measured >= 0.75 * COMMANDS_A_SHAPE
