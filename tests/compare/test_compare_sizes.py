"""CPU contests run beyond the cache, or say that they did not."""

import pytest

from compare import cpu_suites, cpus
from compare.settings import Settings


def contests(arena, line, faults):
    done = arena.run("compare", f"--rounds 1 --threads 1 {line}", faults)
    assert done.returncode == 0, done.stdout + done.stderr
    rows = arena.rows("*-ratios.csv")
    assert ("in-cache" in done.stdout) == any(row["in_cache"] == "yes" for row in rows)
    return {row["contest"]: (int(row["array_bytes"]), row["in_cache"]) for row in rows}, done.stdout


@pytest.mark.parametrize(
    ("faults", "read", "triad"),
    [
        ("", (640_000_000, "no"), (640_000_000, "no")),
        ("flag-in-cache", (640_000_000, "yes"), (640_000_000, "yes")),
        ("large-cache", (5_056_000_000, "no"), (5_056_000_000, "no")),
        ("large-cache little-memory", (5_056_000_000, "no"), (1_984_000_000, "yes")),
    ],
)
def test_both_sides_get_sixteen_times_the_cache_where_it_fits(arena, faults, read, triad):
    found, _ = contests(arena, "--suite cpu-likwid --kernel read,triad", faults)
    assert found == {"read": read, "triad": triad}
    assert f"--size {triad[0]} " in arena.calls("polystream")[-1]["line"]
    assert f"N:{3 * triad[0] // 1000}kB:1" in arena.calls("likwid-bench")[-1]["line"]


@pytest.mark.parametrize(
    ("faults", "size", "in_cache"),
    [("large-cache", 640_000_000, "yes"), ("large-cache large-stream", 5_120_000_000, "no")],
)
def test_polystream_runs_at_the_size_that_stream_was_built_for(arena, faults, size, in_cache):
    found, printed = contests(arena, "--suite cpu-stream", faults)
    assert found == {"": (size, in_cache)}
    assert f"--size {size} " in arena.calls("polystream")[-1]["line"]
    assert ("build it for 632000000 doubles" in printed) == (in_cache == "yes")


def test_the_real_program_tells_its_cache_and_the_free_memory(polystream, monkeypatch):
    monkeypatch.setenv("HWLOC_SYNTHETIC", "[numa(memory=64GB)] l3:1(size=300MiB) core:1 pu:1")
    chosen = cpus.choose(cpus.allowed_cores(), 1)
    room = cpu_suites.room(Settings(polystream.path, [], chosen, None))
    assert room.cache_bytes == 300 << 20
    (row,) = polystream.rows("--backend=host", "--kernel=read", "--size=1%", "--samples=1")
    assert room.free_bytes == pytest.approx(int(row["array_bytes"]) * 100, rel=0.5)
