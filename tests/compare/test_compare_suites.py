"""Each suite pairs the right figures of both sides."""

import re
from pathlib import Path

import pytest

from compare import cpu_suites, cpus, product
from compare.peers import multichase
from compare.settings import Settings


def ratios(arena, line, key="item"):
    done = arena.run("compare", f"--rounds 1 --threads 1 {line}")
    assert done.returncode == 0, done.stdout + done.stderr
    rows = [row for row in arena.rows("*-ratios.csv") if row["item"] != "wall time"]
    return {row[key]: pytest.approx(float(row["ratio"]), 1e-5) for row in rows}


def test_likwid_races_its_best_test_and_bytes_are_counted_our_way(arena):
    found = ratios(arena, "--suite cpu-likwid --kernel read,triad,quadad,update,hexad")
    assert found == {"read": 1.25, "triad": 1.25, "quadad": 1.25, "update": 1.25}
    raced = [call["line"] for call in arena.calls("likwid-bench") if " -i " not in call["line"]]
    tests = [re.sub(r"_(avx512|avx|sse|sve)", "", line) for line in raced if line != "-a"]
    assert tests == [
        "-t load -W N:640000kB:1",
        "-t stream_mem -W N:1920000kB:1",
        "-t triad_mem -W N:2560000kB:1",
        "-t update -W N:640000kB:1",
    ]


def test_likwid_is_searched_once_and_fixed_iterations_void_its_wall_time(arena):
    ratios(arena, "--suite cpu-likwid --kernel triad --rounds 3 --likwid-iterations 4")
    counts = [call["line"].split()[-1] for call in arena.calls("likwid-bench")]
    assert counts == ["-a", "10", "10", "4", "4", "4"]
    assert [row["item"] for row in arena.rows("*-ratios.csv")] == ["triad"]


def test_stream_is_best_against_best(arena):
    assert ratios(arena, "--suite cpu-stream") == {"copy": 2, "mul": 3, "add": 4, "triad": 5}


def test_the_caches_are_raced_at_each_working_set_and_summed_up(arena):
    done = arena.run("compare", "--rounds 1 --threads 1 --suite cpu-cache --kernel triad")
    rows = arena.rows("*-ratios.csv")
    assert [int(row["array_bytes"]) for row in rows] == [4096, 9728, 49664, 299520, 2333184]
    assert f"-W N:{3 * 2333184}B:1 -i " in arena.calls("likwid-bench")[-1]["line"]
    assert "cpu-cache, threads 1: lowest ratio 1.250, geometric mean 1.250" in done.stdout


def test_rows_that_move_the_same_bytes_are_compared_within_each_default_run(arena):
    done = arena.run("compare", "--rounds 3 --threads 1 --suite cpu-repeat", "drift")
    assert len(arena.calls("polystream")) == 3
    found = [(r["item"], r["ratio_min"], r["ratio_max"]) for r in arena.rows("*-ratios.csv")]
    assert found == [("add/triad", "1.2", "1.28571"), ("copy/mul", "1", "1")]
    assert "the quartiles of 4 of our 6 rows held the median" in done.stdout


@pytest.mark.skipif(len(cpus.allowed_cores()) < 2, reason="needs two cores")
def test_our_curve_is_read_at_multiloads_load(arena):
    assert ratios(arena, "--suite cpu-loaded --threads 2") == {"latency": 1.25}
    assert "--threads 1 " in arena.calls("polystream")[-1]["line"]
    assert "-t 2 " in arena.calls("multiload")[-1]["line"]


def test_multichase_shuffles_the_whole_array(arena):
    assert ratios(arena, "--suite cpu-latency", "contest")["normal pages"] == 0.75
    assert arena.calls("multichase")[-1]["line"] == "-m 1073741824 -s 64 -T 1073741824 -t 1 -a"


@pytest.mark.parametrize(
    ("enabled", "defrag", "contests"),
    [
        ("always [madvise] never", "defer [defer+madvise]", ["huge pages", "normal pages"]),
        ("always madvise [never]", "[madvise] never", ["normal pages"]),
        ("[always] madvise never", "[defer] madvise", ["normal pages"]),
    ],
)
def test_multichase_gets_no_reason_to_change_the_system(
    tmp_path, monkeypatch, enabled, defrag, contests
):
    (tmp_path / "enabled").write_text(enabled)
    (tmp_path / "defrag").write_text(defrag)
    monkeypatch.setattr(multichase, "HUGE_PAGE_SETTINGS", tmp_path)
    planned = cpu_suites.against_multichase(Settings(tmp_path, [], [0], None), tmp_path)
    assert [contest.name for contest in planned] == contests


def test_one_core_reads_lines_against_ten_chases_on_the_same_pages(arena):
    assert ratios(arena, "--suite cpu-random", "contest")["normal pages"] == 2.4
    assert arena.calls("multichase")[-1]["line"].endswith("-t 1 -a -c parallel10")
    assert "--size 2147483648 --pages normal --random 64" in arena.calls("polystream")[-1]["line"]


def test_the_l2_sweep_is_stopped_at_our_size(arena):
    assert ratios(arena, "--suite gpu-l2", "array_bytes") == {str(15 << 20): 1.25}


def test_small_launches_meet_the_best_block_size_at_the_same_sizes(arena):
    ratios(arena, "--suite gpu-small")
    for launch, expected in ("stream", 0.8), ("graph", 0.5):
        rows = [row for row in arena.rows("*-ratios.csv") if row["contest"] == launch]
        assert [float(row["ratio"]) for row in rows] == pytest.approx(22 * [expected], rel=0.02)
        assert (rows[0]["item"], rows[-1]["item"]) == ("32 KiB", "32788 KiB")
    assert "graph --variant tile-128," in arena.calls("polystream")[-1]["line"]


@pytest.mark.parametrize("suite", ["gpu-l2", "gpu-small"])
def test_a_sweep_that_ends_early_gives_no_ratio(arena, suite):
    done = arena.run("compare", f"--rounds 1 --suite {suite}", "short-sweep")
    assert (done.returncode, "printed no figure" in done.stdout) == (1, True)


def test_random_words_meet_the_same_test_of_nvidias_sample(arena):
    assert ratios(arena, "--suite gpu-random") == {"read": 0.5, "write": 1.25, "update": 2}
    assert all(call["line"].startswith("-n 29 ") for call in arena.calls("gups"))


def test_gpu_meets_the_faster_of_cub_and_the_runtime_and_float_meets_double(arena):
    ratios(arena, "--suite gpu-cub --kernel copy,triad")
    rows = [row for row in arena.rows("*-ratios.csv") if row["item"] != "wall time"]
    assert [(row["item"], row["program"], row["peer"], row["ratio"]) for row in rows] == [
        ("copy", "polystream", "CUB or runtime", "0.8"),
        ("triad", "polystream", "CUB or runtime", "1.25"),
        ("copy", "polystream float", "polystream", "0.99"),
        ("triad", "polystream float", "polystream", "0.99"),
    ]


@pytest.mark.parametrize("asked", ["triad", "copy,dot,hexad", "all"])
def test_babelstream_is_best_against_best_on_the_same_kernels(arena, asked):
    run = "copy,mul,add,triad,dot"
    found = ratios(arena, f"--suite gpu-babelstream --kernel {asked}")
    assert found == dict.fromkeys(run.split(","), 1.25)
    assert f"--kernel {run} --size 2147483648" in arena.calls("polystream")[0]["line"]
    assert "--arraysize 268435456" in arena.calls("cuda-stream")[0]["line"]


@pytest.mark.parametrize(
    ("suite", "expected"),
    [
        ("one-way", {"memcpy up": 2, "memcpy down": 1.5, "copy up": 2, "copy down": 1.5}),
        ("latency", {"latency": 0.09}),
    ],
)
def test_links_pair_each_direction_of_the_first_gpu(arena, suite, expected):
    assert ratios(arena, f"--suite link-{suite}") == expected
    assert all("--backend pinned" in call["line"] for call in arena.calls("polystream"))


@pytest.mark.parametrize(
    ("suite", "expected"),
    [
        (
            "both-ways",
            [
                *("memcpy up, nvbandwidth: 2", "memcpy down, nvbandwidth: 1.5"),
                *("copy each way, nvbandwidth: 1.6", "copy each way, nvbandwidth --loopCount 1: 2"),
            ],
        ),
        ("scattered", ["up, pieces by runtime: 20", "up, pinned memcpy: 0.8"]),
        (
            "pageable",
            [
                *("up, pageable memcpy: 4.5", "down, pageable memcpy: 4.5"),
                *("up, pinned memcpy: 0.9", "down, pinned memcpy: 0.9"),
            ],
        ),
    ],
)
def test_a_link_figure_can_meet_two_others(arena, suite, expected):
    ratios(arena, f"--suite link-{suite}")
    rows = [row for row in arena.rows("*-ratios.csv") if row["item"] != "wall time"]
    assert ["{item}, {peer}: {ratio}".format_map(row) for row in rows] == expected


@pytest.mark.parametrize(("threads", "chosen"), [(None, [0, 2]), (1, [0]), (3, [0, 2, 1])])
def test_cores_are_used_up_before_their_second_threads(threads, chosen):
    assert cpus.choose([[0, 1], [2, 3]], threads) == chosen


def test_kernel_names_are_those_of_the_product():
    header = (Path(__file__).resolve().parents[2] / "src/kernels/list.h").read_text()
    assert (
        tuple(re.findall(r'X\((\w+), "', header.split("#define OTHER_KERNELS")[0]))
        == product.KERNELS
    )
