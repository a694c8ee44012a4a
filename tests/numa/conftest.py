"""Guests are booted when a test first asks for their shape, and kept for the tests after it."""

import os
import shutil
from pathlib import Path

import pytest
from guest import Guest

pytest.register_assert_rewrite("truth")

ROOT = Path(__file__).parent.parent.parent
BUILD = Path(os.environ.get("POLYSTREAM_BUILD", ROOT / "build")).resolve()
FILES = Path(os.environ.get("POLYSTREAM_GUEST_FILES", ROOT / "build/tools/numa"))


@pytest.fixture(scope="session")
def boot(tmp_path_factory):
    """boot(shape, programs, options) gives a new guest that also has those programs."""
    guests = []
    everywhere = {name: shutil.which(name) for name in ("busybox", "numactl")}
    everywhere |= {"polystream": BUILD / "polystream", "observe": BUILD / "numa/observe"}
    optional = {
        "polystream-sim": BUILD / "polystream-sim",
        "sim/libnvidia-ml.so.1": BUILD / "sim/libnvidia-ml.so.1",
        "polystream-mpi": BUILD / "numa/polystream-mpi",
        "mpiexec": shutil.which("mpiexec.mpich"),
        "hydra_pmi_proxy": shutil.which("hydra_pmi_proxy"),
        "dmi_memory_id": FILES / "dmi_memory_id",
    }

    def new_guest(shape, programs=(), options=()):
        wanted = everywhere | {name: optional[name] for name in programs}
        lacking = [name for name, path in wanted.items() if not (path and Path(path).exists())]
        assert not lacking, "run these tests with `make test-numa`"
        folder = tmp_path_factory.mktemp(shape)
        guests.append(Guest(shape, FILES / "vmlinuz", wanted, folder, options))
        return guests[-1]

    yield new_guest
    for guest in guests:
        guest.stop()


@pytest.fixture(scope="session")
def booted():
    return {}


@pytest.fixture
def machine(boot, booted):
    """machine(shape) gives the shared guest of that shape, as it was after its boot."""

    def get(shape):
        if shape not in booted:
            booted[shape] = boot(shape)
        booted[shape].run("empty_cache; rm -f /tmp/*.hog; sysctl -q kernel.numa_balancing=1")
        return booted[shape]

    return get
