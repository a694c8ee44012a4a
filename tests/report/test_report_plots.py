import math
from itertools import permutations
from xml.etree import ElementTree

import pytest
from report_pictures import layout_faults, lines_of, pictures_of, words_of
from report_samples import (
    burn_in,
    cache_sweep,
    check,
    cpu,
    default_run,
    fleet,
    gpu,
    peer_matrix,
    save,
    tour,
)

SKIPPED = {"gbps": None, "link_gbps": None, "status": "skipped", "notes": "no peer access"}
FAILED = {"gbps": None, "link_gbps": None, "status": "failed", "notes": "element 7 is wrong"}


@pytest.fixture
def pictures(tmp_path):
    return lambda rows: pictures_of(save(tmp_path / "results.csv", rows))


def sick_fleet():
    rows = fleet()
    for number in range(8):
        rows[100 * number]["gbps"] *= 0.7 + number / 100
    return rows


def test_what_varies_picks_the_pictures(pictures):
    assert set(pictures(default_run())) == {"kernels-cpu", "kernels-gpu0"}
    assert set(pictures(cache_sweep("read") + cache_sweep("copy"))) == {"size-cpu"}
    assert set(pictures(peer_matrix())) == {"matrix-peer-read"}
    assert set(pictures([cpu()])) == {"cases"}
    assert set(pictures(tour())) == {
        *("kernels-cpu", "kernels-gpu0", "size-cpu", "latency-size-cpu", "threads-cpu"),
        *("stride-cpu", "blocks-gpu0", "matrix-numa-copy", "matrix-peer-read", "links"),
    }


def test_a_curve_does_not_take_a_cell_from_a_matrix(pictures):
    sweep = [gpu("read", 3000 / stride, stride=stride) for stride in (16, 32)]
    assert len(pictures(peer_matrix() + sweep)["matrix-peer-read"].points) == 16


def test_every_row_is_in_some_picture(pictures):
    shown = {index for each in pictures(tour()).values() for index in each.points.index}
    assert len(shown) == len(tour())


def test_a_few_machines_stand_side_by_side_and_a_fleet_is_its_median(pictures):
    small = [row | {"host": "../b"} for row in default_run(threads=2)[:9] + peer_matrix()]
    two = pictures(default_run(host="a") + small)
    assert set(two) == {"kernels-cpu", "a-kernels-gpu0", "b-matrix-peer-read", "hosts-made-up-gpu"}
    assert {"a, 8 threads", "../b, 2 threads"} <= set(words_of(two["kernels-cpu"]))
    assert layout_faults(two["kernels-cpu"]) == []
    many = pictures(fleet(gpus=1))
    assert set(many) == {"hosts-made-up-gpu", "kernels-gpu0"}
    assert "median of 125 hosts · Made-up GPU" in words_of(many["kernels-gpu0"])


LONG = {"host": "node-" + "x" * 60, "device": "Processor " * 9}
LAYOUTS = {
    "tour": tour(),
    "fleet": sick_fleet()[::2],
    "eight GPUs": peer_matrix(8),
    "sixteen GPUs": peer_matrix(16),
    "long names": [r for n in "abc" for r in default_run(label=f"{n} word " * 20, **LONG)],
    "long case names": [
        cpu(label=f"{n} word " * 20, size=n << 20, asked_variant=f"v{n}") for n in range(1, 9)
    ],
    "even steps": [cpu("read", size=n << 20) for n in range(1, 200, 20)],
    "set-ups that read alike": default_run()[:9] + default_run(advise="none")[:9],
    "burn-in": [row for n in range(4) for row in burn_in([3000 - n] * 9, on=f"gpu{n}", **LONG)],
    "nothing measured": [row | SKIPPED for row in cache_sweep() + peer_matrix() + default_run()],
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_no_words_overlap_or_leave_the_picture(pictures, name):
    drawn = pictures(LAYOUTS[name]).values()
    assert drawn
    assert [fault for picture in drawn for fault in layout_faults(picture)] == []


def test_bars_stand_against_the_peak(pictures):
    picture = pictures(default_run())["kernels-gpu0"]
    wanted = {"alpha · Made-up GPU", "Bandwidth (GB/s)", "peak, 3352 GB/s", "3076 (92%)"}
    assert wanted <= set(words_of(picture))
    with picture.painted() as chart:
        assert [bar.get_width() for bar in chart.axes.patches] == [
            3000.5 + 15 * n for n in range(9)
        ]


def test_a_size_curve_counts_all_arrays_and_marks_the_caches(pictures):
    picture = pictures(cache_sweep("triad"))["size-cpu"]
    assert {"L1\n384 KiB", "L2\n8 MiB", "L3\n32 MiB"} <= set(words_of(picture))
    with picture.painted() as chart:
        assert chart.axes.lines[0].get_xdata()[0] == 3 * 4096


def test_a_matrix_has_processors_down_and_memories_across(pictures):
    with pictures(peer_matrix())["matrix-peer-read"].painted() as chart:
        cells = {text.get_position(): text.get_text() for text in chart.axes.texts}
    assert cells[3, 1] == "313.0\nIQR 0.4%"


@pytest.mark.parametrize("cores", [4, 64])
def test_pairs_of_cores_are_a_heat_map(pictures, cores):
    rows = [
        cpu("latency", 1, f"core{a}", source=f"core{b}", latency_ns=20 + abs(a - b))
        for a, b in permutations(range(cores), 2)
    ]
    [picture] = pictures(rows).values()
    assert (picture.name, len(picture.points)) == ("matrix-core-to-core", len(rows))
    assert layout_faults(picture) == []


def test_ranks_that_each_call_their_gpu_gpu0_are_a_matrix_of_ranks(pictures):
    rows = [
        gpu("copy", 1, source=f"rank{owner}", local_rank=rank, link_gbps=300 + 10 * rank + owner)
        for rank in range(3)
        for owner in range(3)
        if owner != rank
    ]
    with pictures(rows)["matrix-rank-copy"].painted() as chart:
        cells = {text.get_position(): text.get_text()[:3] for text in chart.axes.texts}
    assert (len(cells), cells[2, 1]) == (6, "312")


def test_the_spread_across_hosts_names_the_worst(pictures):
    assert {"n000 gpu0", "3 more"} <= set(words_of(pictures(sick_fleet())["hosts-made-up-gpu"]))


def test_the_spread_across_hosts_names_no_healthy_peer(pictures):
    rows = [*check("a"), *check("b", speeds={"nvlink:gpu2": 0.8})]
    words = {
        word for each in pictures(rows).values() if each.kind == "hosts" for word in words_of(each)
    }
    assert {word for word in words if word.startswith("b ")} == {"b gpu2"}


@pytest.mark.parametrize("rows", [default_run()[:9], cache_sweep(), peer_matrix()])
def test_skipped_and_failed_rows_show_as_such(pictures, rows):
    [picture] = pictures([rows[0], rows[1] | SKIPPED, rows[2] | FAILED, *rows[3:]]).values()
    wanted = {"skipped", "failed", "skipped: no peer access", "failed: element 7 is wrong"}
    assert wanted <= set(words_of(picture))
    with picture.painted() as chart:
        assert all(bar.get_width() > 0 for bar in chart.axes.patches)
        if picture.kind == "size":
            assert math.isnan(chart.axes.lines[0].get_ydata()[1])


@pytest.mark.parametrize(
    ("style", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")]
)
def test_each_format_is_written_and_its_path_printed(tmp_path, report, style, start):
    outcome = report(
        "plot", save(tmp_path / "r.csv", [gpu()]), "-o", tmp_path / "a/b", "--format", style
    )
    assert (outcome.status, outcome.out) == (0, f"{tmp_path}/a/b/cases.{style}\n")
    assert (tmp_path / f"a/b/cases.{style}").read_bytes().startswith(start)


def test_labels_and_hosts_stay_text(tmp_path, report):
    host, label = "_$\\bad{$<b>\x01", "$x^$ & 中"
    rows = default_run(host=host, label=label)[:9] + default_run(host=host)[:9]
    outcome = report("plot", save(tmp_path / "r.csv", rows), "-o", tmp_path, "--format", "svg")
    text = "".join(ElementTree.parse(tmp_path / "kernels-cpu.svg").getroot().itertext())
    assert (outcome.status, outcome.err) == (0, "")
    assert host[:-1] in text
    assert label in text


def test_a_limit_on_pictures_keeps_every_kind_and_says_so(tmp_path, report):
    path = save(tmp_path / "r.csv", default_run() + cache_sweep())
    outcome = report("plot", path, "-o", tmp_path, "--max-pictures", "2")
    assert {file.stem for file in tmp_path.glob("*.png")} == {"kernels-cpu", "size-cpu"}
    assert "1 more picture not drawn" in outcome.err


def test_a_folder_that_cannot_be_made_is_named(tmp_path, report):
    path = save(tmp_path / "r.csv", [cpu()])
    outcome = report("plot", path, "-o", path / "plots")
    assert outcome.status == 1
    assert "r.csv/plots: Not a directory" in outcome.err


def whisker(picture):
    with picture.painted() as chart:
        return list(chart.axes.lines[0].get_xdata())


QUARTILES = {"gbps": 100, "gbps_q1": 50, "gbps_q3": 104, "spread_percent": 100}
TWO_SPEEDS = {"gbps": 1.0, "gbps_best": 1.0, "gbps_worst": 0.5, "spread_percent": 100}


@pytest.mark.parametrize(
    ("rows", "ends"),
    [
        ([cpu(**QUARTILES)], [50, 104]),
        ([cpu(link_gbps=50, **QUARTILES)], [25, 52]),
        ([cpu("latency", latency_ns=52, **QUARTILES)], [50, 104]),
        ([cpu(**TWO_SPEEDS)], [0.5, 1.0]),
        ([cpu(**TWO_SPEEDS | {"gbps": 0.5, "spread_percent": 50})], [0.5, 1.0]),
        ([cpu(gbps=rate) for rate in (80, 90, 100, 101, 102)], [90, 101]),
    ],
)
def test_a_whisker_runs_between_the_quartiles(pictures, rows, ends):
    [picture] = pictures(rows).values()
    assert whisker(picture) == pytest.approx(ends)


def test_a_band_runs_between_the_quartiles(pictures):
    picture = pictures([cpu(size=2**n, **QUARTILES) for n in (20, 21, 22)])["size-cpu"]
    with picture.painted() as chart:
        assert set(chart.axes.collections[0].get_paths()[0].vertices[:, 1]) == {50, 104}


def test_a_total_over_a_link_is_not_called_a_sum(pictures):
    both = {"backend": "pinned", "source": "cpu", "both_ways": "yes"}
    rows = [
        gpu("memcpy", 53, link_gbps=53, **both),
        gpu("memcpy", 88, link_gbps=49, scope="total", **both),
    ]
    words = " ".join(words_of(pictures(rows)["links"]))
    assert "both ways, busier direction" in words
    assert "total" not in words


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["before.csv", "after.csv"], ["before", "after"]),
        (["before/r.csv", "after/r.csv"], ["before", "after"]),
        (["r.csv", "r.json"], ["r.csv", "r.json"]),
    ],
)
@pytest.mark.parametrize("hosts", [1, 5])
def test_unlabelled_runs_of_one_case_are_shown_apart(tmp_path, names, labels, hosts):
    for name, gbps in zip(names, (100, 50)):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        save(tmp_path / name, [cpu(gbps=gbps, host=f"n{n}") for n in range(hosts)])
    points = pictures_of(*(tmp_path / name for name in names))["cases"].points
    assert list(zip(points["label"], points["value"])) == list(zip(labels, (100, 50)))


def test_a_sweep_in_parts_stays_one_curve_and_many_runs_are_repeats(tmp_path):
    parts = [save(tmp_path / f"{n}.csv", cache_sweep()[n::2]) for n in range(2)]
    assert set(pictures_of(*parts)["size-cpu"].points["label"]) == {""}
    days = [save(tmp_path / f"day{n}.csv", [cpu()]) for n in range(7)]
    assert "Median of up to 7 rows" in " ".join(words_of(pictures_of(*days)["cases"]))


def test_a_burn_in_is_drawn_against_time_and_nowhere_else(pictures):
    drawn = pictures(burn_in([3000, 3000, 3000, 1800]))
    assert drawn["cases"].points["value"].tolist() == [3000]
    with drawn["burn-in-triad-gpu"].painted() as chart:
        lines = [
            [list(line.get_ydata()) for line in axes.lines if len(line.get_xdata())]
            for axes in chart.panels
        ]
        assert list(chart.axes.lines[-1].get_xdata()) == pytest.approx([1, 2, 3, 4], rel=1e-3)
    assert lines == [[[3000, 3000, 3000, 1800]], [[55] * 4], [[1980] * 4, [2619] * 4]]


def test_a_cpu_has_no_telemetry_and_a_second_burn_in_is_a_second_line(pictures):
    rows = (
        burn_in([40, 41], cpu) + burn_in([30, 31], cpu) + burn_in([70], cpu, on="numa0+numa1")[:1]
    )
    with pictures(rows)["burn-in-triad-cpu"].painted() as chart:
        [axes] = chart.panels
        assert [list(line.get_ydata()) for line in axes.lines[1:]] == [[40, 41], [30, 31]]


def test_a_fleets_burn_in_names_the_processor_that_drooped(pictures):
    rows = [
        row
        for n in range(9)
        for row in burn_in([3000, 3000, 1800 if n == 4 else 2990], host=f"n{n}")
    ]
    assert {"n4", "8 other processors"} <= set(words_of(pictures(rows)["burn-in-triad-gpu"]))


def test_presets_that_share_a_case_are_not_drawn_as_rival_runs(tmp_path):
    for name in ("", "quick"):
        save(
            tmp_path / f"run-{name}.csv", default_run(preset=name, findings="")[: 9 if name else 4]
        )
    assert pictures_of(tmp_path)["kernels-cpu"].points["repeats"].tolist() == [2] * 4 + [1] * 5


def test_a_curve_says_when_other_work_spoiled_it(pictures):
    picture = pictures([row | {"findings": "starved"} for row in cache_sweep()[:3]])["size-cpu"]
    assert "3 figures marked starved" in " ".join(words_of(picture))


def test_two_machines_with_one_host_name_get_a_curve_each(tmp_path):
    for model, counts in (("EPYC", (1, 2, 4)), ("Xeon", (1, 8, 16))):
        save(tmp_path / f"{model}.csv", [cpu(gbps=9 * n, threads=n, device=model) for n in counts])
    picture = pictures_of(tmp_path)["threads-cpu"]
    assert [[x for x, _ in line] for line in lines_of(picture)] == [[1, 2, 4], [1, 8, 16]]
    assert {"alpha (EPYC)", "alpha (Xeon)"} <= set(words_of(picture))


def test_runs_over_several_days_are_a_trend(pictures):
    def days(count):
        return [
            gpu(
                gbps=3000 - 100 * day * n, on=f"gpu{n}", timestamp=f"2027-03-{day + 1:02}T03:00:00Z"
            )
            for day in range(count)
            for n in range(2)
        ]

    assert "trend-triad-gpu" not in pictures(days(2))
    picture = pictures(days(4))["trend-triad-gpu"]
    assert lines_of(picture)[1:] == [[(d, 3000 - 100 * d * n) for d in range(4)] for n in range(2)]
    assert "Time (days since 2027-03-01 03:00 UTC)" in words_of(picture)
    assert layout_faults(picture) == []


SPLITS = {
    "numa0": 100,
    "numa0:3+numa1:1": 125,
    "numa0+numa1": 80,
    "numa1:9+numa0:1": 45,
    "numa1": 40,
}


def split(kernel, memory, gbps, **cells):
    return cpu(kernel, gbps, "numa0", **{"source": memory, "target": memory} | cells)


def test_weighted_splits_are_a_curve_from_one_memory_to_the_other(pictures):
    rows = [
        split(kernel, *point) for kernel in ("read", "write", "triad") for point in SPLITS.items()
    ]
    picture = pictures(rows)["split-numa0-numa0-numa1"]
    assert lines_of(picture) == [list(zip((0, 25, 50, 90, 100), SPLITS.values()))] * 3
    assert "Share of each array on numa1; the rest is on numa0" in words_of(picture)
    assert layout_faults(picture) == []


def test_one_side_may_be_split_and_one_memory_be_in_two_curves(pictures):
    rows = [split("copy", *point, target="numa0") for point in SPLITS.items()]
    drawn = pictures([*rows, split("copy", "numa0:4+numa2:1", 110, target="numa0")])
    assert [x for x, _ in lines_of(drawn["split-numa0-numa0-numa1"])[0]] == [0, 25, 50, 90, 100]
    assert lines_of(drawn["split-numa0-numa0-numa2"]) == [[(0, 100), (20, 110)]]


def test_a_split_over_a_link_is_drawn_at_its_whole_rate(pictures):
    linked = gpu("read", 500, source="gpu0:9+cpu:1", link_gbps=50, backend="managed")
    drawn = pictures([gpu("read", 3000), linked])
    assert lines_of(drawn["split-gpu0-gpu0-cpu"]) == [[(0, 3000), (10, 500)]]
