"""A fleet's verdict is about parts, and a part passes only on evidence."""

import pytest
from report_samples import burn_in, check, cpu, gpu, json_text, machine, node, own, save, uuid

from polystream_report.judge.blame import blame
from polystream_report.judge.contract import Contract
from polystream_report.judge.fleet import judge
from polystream_report.outliers import not_judged
from polystream_report.reading.files import load

ECC = own("faulty", "has 2 uncorrected ECC errors", "ecc-errors")
BUSY = own("unknown", "could not be judged, as another process is using the GPU", "other-process")
STOPPED = own("unknown", "could not be judged, as the run was stopped", "cut-short")
SKIPPED = {"gbps": None, "link_gbps": None, "status": "skipped", "notes": "too little memory"}
FAILED = {"gbps": None, "link_gbps": None, "status": "failed", "notes": "z[7] is wrong"}


@pytest.fixture
def verdict(tmp_path):
    def of(*files, **contract):
        paths = [save(tmp_path / f"{n}.csv", rows) for n, rows in enumerate(files)]
        return judge(load(paths), contract=Contract(**contract))

    return of


def sound(count=3, make=check, **cells):
    return [row for n in range(count) for row in make(f"n{n}", **cells)]


def said(verdict):
    """A line for each part that is not ok, but for those that another line implies."""
    parts = [part for part in verdict.parts if part.verdict != "ok" and not part.is_implied]
    return sorted(f"{part.machine} {part.name} {part.verdict}: {part.cause}" for part in parts)


def assert_said(verdict, *starts):
    lines = said(verdict)
    assert len(lines) == len(starts), lines
    assert [line[: len(start)] for line, start in zip(lines, starts)] == list(starts)


def edited(rows, where, **cells):
    return [row | cells if where(row) else row for row in rows]


def is_peer(row):
    return row["kernel"] == "memcpy" and row["backend"] == "device"


def on(name, kernel=None):
    return lambda row: (
        row["on"] == name and row["scope"] == "job" and kernel in (None, row["kernel"])
    )


def as_released(rows):
    """Without part rows, and without the column that promises them."""
    return [
        {k: v for k, v in row.items() if k != "verdict"} for row in rows if row["scope"] != "part"
    ]


def slow(**speeds):
    return check("odd", speeds={name.replace("_", ":"): share for name, share in speeds.items()})


def touches(name):
    return lambda row: name in (row["on"], row["to"]) and row["scope"] == "job"


def marked(rows, name):
    return edited(rows, touches(name), status="slow", findings="under-floor", notes="under it")


LOST = {"lost-gpu": own("missing", "has no driver", "missing", pci_address="0000:03:00.0")}
JOINT = {name: own("unknown", "is blamed together", "shared-fault") for name in ("gpu0", "gpu1")}
JOINT["gpu0+gpu1"] = own("faulty", "failed in memcpy", "wrong-data")
ODD = {
    "the same": (check("odd"),),
    "3% slower": (slow(gpu1=0.97),),
    "more GPUs": (check("odd", 8),),
    "firmware keeps more": (edited(check("odd"), on("numa0"), memory_bytes=383 << 30),),
    "busy, at its full rate": (edited(check("odd"), on("gpu1"), findings="other-process"),),
    "a slow GPU": (slow(gpu1=0.8), "odd gpu1 faulty: its memory is slower"),
    "a slow GPU under a power cap": (
        edited(slow(gpu1=0.45), on("gpu1"), findings="power-cap"),
        "odd gpu1 faulty",
    ),
    "a slow host link": (slow(host_gpu2=0.5), "odd gpu2 faulty: its host link is slower"),
    "two NVLinks down": (slow(nvlink_gpu3=16 / 18), "odd gpu3 faulty: a link to another GPU"),
    "two GPUs with bad links": (
        slow(nvlink_gpu0=0.5, nvlink_gpu2=0.5),
        "odd gpu0 faulty",
        "odd gpu2 faulty",
    ),
    "a bad bridge": (check("odd", speeds={"gpu0+gpu1": 0.5}), "odd gpu0+gpu1 faulty"),
    "a slow uplink": (slow(uplink=0.3), "odd all-gpus faulty"),
    "a slow NUMA node": (slow(numa1=0.7), "odd numa1 faulty"),
    "its own fault, at the full rate": (
        check("odd", verdicts={"gpu2": ECC}),
        "odd gpu2 faulty: has 2",
    ),
    "its own fault explains its peers": (
        marked(check("odd", speeds={"gpu2": 0.5}, verdicts={"gpu2": ECC}), "gpu2"),
        "odd gpu2 faulty: has 2",
    ),
    "its own joint fault": (
        check("odd", speeds={"gpu0+gpu1": 0.5}, verdicts=JOINT),
        "odd gpu0+gpu1 faulty: failed",
    ),
    "busy and slow": (
        check("odd", speeds={"gpu1": 0.54}, verdicts={"gpu1": BUSY}),
        "odd gpu1 unknown: could not be judged",
    ),
    "busy, and slow only beside the fleet": (
        edited(slow(gpu1=0.93), on("gpu1"), findings="other-process"),
        "odd gpu1 unknown: its memory is slower than others of its model, but another process",
    ),
    "a lost GPU": (check("odd", 3, verdicts=LOST), "odd lost-gpu missing: has no driver"),
    "a lost GPU, and a bad pair among the renumbered rest": (
        [
            row | {"pci_address": f"0000:0{int(row['on'][3]) + 1}:00.0"}
            if row["on"][:3] == "gpu"
            else row
            for row in check("odd", 3, speeds={"gpu0+gpu1": 0.5})
        ],
        "odd  missing: 3 GPUs measured",
        "odd gpu0+gpu1 faulty",
    ),
    "killed after one GPU's wrong data failed a joint case": (
        edited(
            check("odd")[:-6], lambda row: row["on"] == "gpu2" or "+" in row["joined"], **FAILED
        ),
        "odd  unknown: its run did not finish",
        "odd gpu2 faulty: failed",
    ),
    "a GPU fewer": (check("odd", 3), "odd  missing: 3 GPUs measured, where similar nodes have 4"),
    "no GPU": (check("odd", 0), "odd  missing: 0 GPUs measured"),
    "no peer access": (
        edited(check("odd"), is_peer, findings="staged", link_gbps=4, peak_gbps=None),
        "odd all-gpus faulty: has no peer access",
    ),
    "fewer NVLinks everywhere, at the same rate": (
        edited(check("odd"), is_peer, peak_gbps=400),
        "odd all-gpus faulty: a link to another GPU has a peak of 400.0 GB/s, where similar",
    ),
    "a lower memory peak": (
        edited(check("odd"), on("gpu0", "read"), peak_gbps=3100),
        "odd gpu0 faulty: its memory has a peak of 3100",
    ),
    "a module fewer": (
        edited(check("odd"), on("numa1"), memory_bytes=352 << 30),
        "odd numa1 faulty: has 352 GiB of memory, where similar nodes have 384 GiB",
    ),
    "empty channels": (
        check("odd", verdicts={"numa0": {"findings": "empty-channels"}}),
        "odd cpu faulty: some memory channels have no module",
    ),
    "killed": (check("odd")[:5], "odd  unknown: its run did not finish"),
    "killed before its verdict": (check("odd")[:-6], "odd  unknown: its run did not finish"),
    "stopped": (
        check("odd")[:2] + check("odd", verdicts=dict.fromkeys(["numa0", "gpu0"], STOPPED))[-6:],
        "odd  unknown: its run did not finish",
    ),
    "a rate skipped": (
        edited(check("odd"), on("gpu1", "triad"), **SKIPPED),
        "odd  unknown: a rate that similar nodes have is absent (triad, device memory)",
    ),
    "fewer threads": (
        edited(check("odd"), on("numa0"), threads=2),
        "odd  unknown: a rate that similar nodes have was judged by nothing (triad, host memory)",
    ),
    "one rate starved": (
        edited(check("odd"), on("gpu1", "triad"), findings="starved"),
        "odd  unknown: a rate that similar nodes have was disturbed (triad, device memory)",
    ),
    "fewer threads, with a floor": (edited(check("odd"), on("numa0"), threads=2, floor_gbps=9),),
    "released": (as_released(check("odd")),),
    "released, a slow GPU and its peers marked": (
        marked(as_released(slow(gpu1=0.5)), "gpu1"),
        "odd gpu1 faulty: slow: under it",
    ),
    "released, wrong data to and from one GPU": (
        edited(as_released(check("odd")), lambda r: is_peer(r) and touches("gpu2")(r), **FAILED),
        "odd gpu2 faulty: failed: z[7] is wrong",
    ),
    "released, stopped": (as_released(check("odd")[:-7]), "odd  unknown: a rate that similar"),
    "released, a GPU that refuses a context": (
        edited(as_released(check("odd")), touches("gpu3"), **SKIPPED),
        "odd gpu3 missing: was not measured: too little memory",
    ),
    "released, all skipped": (
        edited(as_released(check("odd")), bool, **SKIPPED),
        "odd  missing: measured nothing: too little memory",
    ),
}


@pytest.mark.parametrize("name", ODD)
def test_one_odd_node_among_three(verdict, name):
    rows, *lines = ODD[name]
    found = verdict(sound(), rows)
    if name == "released, all skipped":
        assert found.nodes["odd"].parts[""].cause == "measured nothing: too little memory"
    else:
        assert_said(found, *lines)
    outcome = "pass" if not lines else "unknown" if "unknown" in lines[-1] else "fail"
    assert [node.outcome for node in found.nodes.values()] == ["pass"] * 3 + [outcome]
    assert found.status == {"pass": 0, "unknown": 3, "fail": 4}[outcome]


def test_a_node_that_passes_without_any_standard_is_named(verdict):
    found = verdict(sound(), [cpu(host="odd", device="another CPU")])
    assert not_judged(found) == ["Compared with nothing, and held to no floor: odd."]


def test_no_part_of_an_unfinished_run_is_ok(verdict):
    assert {part.verdict for part in verdict(check("odd")[:-6]).parts} == {"unknown"}


def test_a_part_has_its_uuid_and_the_members_of_a_joint_fault_are_unknown(verdict):
    parts = verdict(sound(), check("odd", speeds={"gpu0+gpu1": 0.5})).nodes["odd"].parts.values()
    unknown = [(part.name, part.uuid) for part in parts if part.verdict == "unknown"]
    assert unknown == [("gpu0", uuid("odd", 0)), ("gpu1", uuid("odd", 1))]


def test_ranks_that_each_call_their_gpu_gpu0_are_told_apart(verdict):
    def ring(host, sick=None):
        return [
            gpu("copy", rate, target=f"rank{(n + 1) % 4}", link_gbps=rate, host=host, rank=n)
            | {"local_rank": n, "pci_address": f"0:{n}", "uuid": uuid(host, n)}
            for n in range(4)
            for rate in [100 if sick in (n, (n + 1) % 4) else 300]
        ]

    [fault] = verdict(sound(make=ring), ring("odd", sick=2)).faults
    assert (fault.machine, fault.uuid) == ("odd", uuid("odd", 2))


def test_a_rank_is_not_held_to_one_that_is_nearer_to_the_memory(verdict):
    def ranks(host):
        return [
            cpu("read", rate, source="numa0", host=host, rank=n) for n, rate in enumerate([90, 40])
        ]

    assert verdict(sound(make=ranks)).status == 0


@pytest.mark.parametrize(
    ("slower", "of", "share", "outcomes"),
    [
        (1, 2, 0.82, ["fail", "pass"]),
        (2, 4, 0.5, ["fail"] * 2 + ["pass"] * 2),
        (4, 8, 0.5, ["fail"] * 4 + ["pass"] * 4),
        (5, 8, 0.5, ["unknown"] * 5 + ["pass"] * 3),
    ],
)
def test_slow_parts_are_named_up_to_half_of_their_group(verdict, slower, of, share, outcomes):
    links = dict.fromkeys(["host:gpu0", "host:gpu1"], share)
    nodes = [check(f"n{n}", 2, speeds=links if n < slower else {}) for n in range(of)]
    assert [node.outcome for node in verdict(*nodes).nodes.values()] == outcomes


def test_a_busy_neighbour_costs_no_node_its_verdict(verdict):
    found = verdict(sound(1), check("odd", speeds={"gpu1": 0.5}, verdicts={"gpu1": BUSY}))
    assert [node.outcome for node in found.nodes.values()] == ["pass", "unknown"]


@pytest.mark.parametrize(
    ("speeds", "line"), [({"host:gpu0": 0.5}, "unknown"), ({"gpu0": 0.5}, "faulty")]
)
def test_a_mig_slice_answers_for_its_memory_but_not_for_its_link(verdict, speeds, line):
    rows = [*sound(gpus=1), *check("odd", 1, speeds=speeds)]
    sliced = edited(rows, lambda row: row["on"] == "gpu0", device="Made-up GPU MIG 1g.10gb")
    assert_said(verdict(sliced), f"odd gpu0 {line}")


def test_rows_that_a_known_fault_explains_set_no_standard(verdict):
    known = check("a", speeds={"gpu0": 0.5}, verdicts={"gpu0": ECC})
    found = verdict(known, check("b", speeds={"gpu0+gpu1": 0.5}), check("c"))
    assert_said(found, "a gpu0 faulty", "b gpu0+gpu1 faulty")


def test_a_core_is_held_only_to_cores_of_its_kind(verdict):
    def cores(*rates):
        return [
            cpu(
                gbps=rate,
                on=f"core{n}",
                source="cpu",
                target="cpu",
                cache_levels=f"L2={n // 2 + 1}",
            )
            for n, rate in enumerate(rates)
        ]

    assert_said(verdict(cores(30, 30, 15, 15)))
    assert_said(verdict(cores(30, 20, 15, 15)), "alpha cpu faulty")


def test_a_low_floor_does_not_settle_a_split_group(verdict):
    rows = [gpu(gbps=rate, host=f"n{n}") for n, rate in enumerate([100, 70, 70])]
    assert_said(verdict(rows, floors={"gpu": 60}), "n1 gpu0 unknown", "n2 gpu0 unknown")


def test_a_neighbour_that_a_slow_link_leaves_more_room_is_no_standard(verdict):
    odd = slow(host_gpu0=0.3)
    odd = edited(odd, lambda row: on("gpu1")(row) and "+" in row["joined"], link_gbps=62)
    assert_said(verdict(sound(1), odd), "odd gpu0 faulty")


@pytest.mark.parametrize(
    "poorer",
    [
        lambda host: check(host, 0),
        lambda host: check(host, 2),
        lambda host: edited(check(host), on("numa0"), memory_bytes=192 << 30),
        lambda host: edited(check(host), is_peer, peak_gbps=63, link_gbps=40),
        lambda host: edited(check(host), is_peer, findings="staged", link_gbps=20),
    ],
)
def test_a_second_kind_of_node_is_not_a_fault(verdict, poorer):
    assert_said(verdict(sound(5), *(poorer(f"small{n}") for n in range(3))))


def test_a_lone_health_check_has_compared_its_own_gpus(verdict):
    assert verdict(slow(gpu1=0.93)).status == 0
    assert_said(verdict(check("odd", verdicts={"gpu1": BUSY})), "odd gpu1 unknown")


@pytest.mark.parametrize(
    ("cells", "line"),
    [
        ({"findings": "power-cap slower-than-like"}, "odd gpu1 faulty"),
        ({"findings": "other-process slower-than-like"}, "odd gpu1 unknown"),
        ({"findings": "other-process under-floor", "status": "slow"}, "odd gpu1 faulty"),
    ],
)
def test_a_released_excuse_is_no_pass_and_a_released_status_is_not_softened(verdict, cells, line):
    assert_said(verdict(edited(as_released(slow(gpu1=0.5)), on("gpu1", "read"), **cells)), line)


@pytest.mark.parametrize(
    "words", ["3 uncorrected ECC errors", "overheating", "the link is narrowed"]
)
def test_the_first_release_left_a_sick_gpu_ok(verdict, words):
    assert_said(verdict([gpu(notes=words)]), f"alpha gpu0 faulty: slow: {words}")


def test_a_part_whose_rates_are_all_spoiled_is_unknown_unless_it_met_a_floor(verdict):
    assert_said(verdict([cpu(findings="starved")]), "alpha cpu unknown: has no usable rate")
    assert verdict([cpu(findings="starved", floor_gbps=1)]).status == 0
    assert verdict([cpu(findings="starved")], floors={"cpu": 1}).status == 0
    assert verdict([cpu(findings="starved")], floors={"cpu": 1000}).status == 3


def test_a_burn_in_is_as_good_as_its_worst_window_and_must_finish(verdict):
    def burning(host, rates=(3000, 3000, 3000)):
        return burn_in(rates, host=host)

    fleet = sound(make=burning)
    assert_said(verdict(fleet, burning("odd", [3000, 3000, 900])), "odd gpu0 faulty")
    assert_said(verdict(fleet, burning("odd")[:-1]), "odd  unknown: its run did not finish")


@pytest.mark.parametrize(
    ("text", "verdict_of_it"),
    [("", "missing"), ("format_version,kernel\n1,cut", "missing"), (None, "unknown")],
)
def test_a_file_without_rows_stands_for_its_node(tmp_path, text, verdict_of_it):
    save(tmp_path / "good.csv", sound())
    killed = json_text([], machine=machine("odd"), exit_status=137)
    (tmp_path / ("odd.csv" if text is not None else "job7.json")).write_text(
        text if text is not None else killed
    )
    assert_said(judge(load([tmp_path])), f"odd  {verdict_of_it}")


def test_json_gives_the_capacity_that_older_rows_lack(tmp_path):
    save(tmp_path / "good.csv", sound(make=node))
    rows = [row | {"memory_bytes": None} for row in node("odd")]
    (tmp_path / "odd.json").write_text(json_text(rows, machine=machine("odd", 22)))
    assert_said(judge(load([tmp_path])), "odd cpu faulty: has 704 GiB of memory, where similar")


def test_one_host_name_and_no_gpu_in_common_are_several_nodes(verdict):
    nodes = [
        edited(check(host, speeds={"gpu1": share}), bool, host="vm")
        for host, share in zip("abc", [1, 0.8, 1])
    ]
    assert_said(verdict(*nodes), "vm (1) gpu1 faulty")
    assert len(verdict(*(edited(rows, bool, node="n7") for rows in nodes)).nodes) == 1
    assert len(verdict([gpu(uuid="a")], [gpu(on="gpu1", uuid="b")]).nodes) == 1


@pytest.mark.parametrize(
    ("name", "others", "day", "is_one_node"),
    [("odd", 3, 2, True), ("odd", 3, 1, False), ("odd", 0, 2, False), ("localhost", 3, 2, False)],
    ids=["repaired", "at the same time", "no node has its own name", "a default name"],
)
def test_a_node_whose_gpus_were_all_replaced(verdict, name, others, day, is_one_node):
    before = check(name, verdicts={"gpu1": ECC})
    after = edited(check("spare", day=day), bool, host=name)
    found = verdict([*sound(others), *before], after)
    assert len(found.nodes) == others + (1 if is_one_node else 2)
    assert found.status == (0 if is_one_node else 4)


@pytest.mark.parametrize(
    ("poorer", "words"),
    [
        (lambda host: check(host, 3), "3 GPUs measured, where similar nodes have 4"),
        (lambda host: edited(check(host), on("numa1"), memory_bytes=192 << 30), "has 192 GiB"),
        (lambda host: edited(check(host), is_peer, peak_gbps=200), "a lower peak"),
    ],
    ids=["GPUs", "memory", "NVLinks"],
)
def test_nodes_that_pass_as_built_with_less_are_named(verdict, poorer, words):
    found = verdict(sound(5), *map(poorer, "abc"))
    (line,) = not_judged(found)
    assert found.status == 0 and f"a, b, c: {words}" in line
    assert not_judged(verdict(sound(8))) == []


def test_a_sweep_that_was_resumed_on_another_node_fails_neither(verdict):
    sweep = [gpu(k, on=f"gpu{n}") for n in range(4) for k in ("read", "triad")]
    assert verdict([*sweep[:2], *edited(sweep[2:], bool, host="beta")]).status == 0


CONTRACT = {"gpu": 2900, "cpu": 390, "host-link": 50, "peer-link": 350}


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        (check("odd"), None),
        (slow(uplink=0.1), None),  # a link's floor is for the link alone
        (slow(gpu1=0.96), "odd gpu1 faulty: is under the 2900 GB/s required of a GPU in its own"),
        (slow(numa0=0.97, numa1=0.97), "odd cpu faulty: is under the 390.0 GB/s"),
        (slow(numa0=0.96), None),
        (slow(host_gpu3=0.9), "odd gpu3 faulty: is under the 50.00 GB/s required of a host link"),
        (slow(nvlink_gpu0=0.94), "odd gpu0 faulty: is under the 350.0 GB/s"),
        (
            edited(
                check("odd"), lambda r: is_peer(r) and r["to"] == "gpu3", peak_gbps=63, link_gbps=40
            ),
            None,  # pairs without a bridge
        ),
        (
            edited(check("odd"), is_peer, peak_gbps=63, link_gbps=40),
            "odd all-gpus faulty: is under the 350.0 GB/s",
        ),
        (
            edited(check("odd"), lambda r: is_peer(r) and r["on"] == "gpu1", **SKIPPED),
            "odd  missing: has no rate of a link between GPUs for each GPU",
        ),
        (check("odd", 1), "odd  missing: has no rate of a link between GPUs"),
        (
            edited(check("odd"), bool, findings="in-cache")[:2] + check("odd")[2:],
            "odd  missing: has no rate of the CPU",
        ),
        (check("odd")[:1], "odd  unknown: its run did not finish"),
    ],
)
def test_floors_by_kind_apply_to_saved_files(verdict, rows, line):
    assert_said(verdict(rows, floors=CONTRACT), *filter(None, [line]))


def test_the_cpus_floor_is_for_all_its_cores_and_all_its_ranks(verdict):
    assert verdict([cpu(gbps=10, threads=1), cpu(gbps=80)], floors={"cpu": 79}).status == 0
    ranks = [cpu(gbps=40, rank=n) for n in range(2)]
    assert [verdict(ranks, floors={"cpu": floor}).status for floor in (79, 81)] == [0, 4]


def test_nodes_and_gpus_are_counted(verdict):
    assert verdict(sound(), nodes=3, gpus=4).status == 0
    short = verdict(sound(), nodes=5)
    assert (short.status, short.tally) == (4, "3 of 5 nodes pass; 2 gave no file")
    assert_said(verdict(check("a"), gpus=8), "a  missing: 4 GPUs measured, where 8 are required")


def history(verdict):
    fixed = [part for node in verdict.nodes.values() for part in node.fixed]
    return sorted(f"{p.machine} {p.name} {p.history}" for p in [*verdict.faults, *fixed])


@pytest.mark.parametrize(
    ("before", "name"),
    [
        (slow(gpu1=0.5), "gpu1"),
        (marked(as_released(slow(gpu1=0.5)), "gpu1"), "gpu1"),
        (check("odd", verdicts={"gpu1": ECC}), "gpu1"),
        (check("odd", speeds={"gpu0+gpu1": 0.5}, verdicts=JOINT), "gpu0+gpu1"),
        (slow(uplink=0.3), "all-gpus"),
        (check("odd", 3, verdicts=LOST), "lost-gpu"),
        (check("odd", 3), ""),
        (edited(check("odd"), on("numa1"), memory_bytes=352 << 30), "numa1"),
    ],
)
def test_a_repair_is_listed_as_fixed(verdict, before, name):
    after = edited(check("odd", day=2), lambda row: row["on"] == "gpu1", uuid="GPU-new")
    found = verdict(sound(), after, before)  # it is the time that counts, not the order
    assert (found.status, history(found)) == (0, [f"odd {name} fixed"])


def test_fixed_still_failing_and_new_in_one_appended_file(verdict):
    before = [check(host, speeds={"gpu0": 0.5} if host in "abd" else {}) for host in "abcde"]
    after = [check(host, day=2, speeds={"gpu0": 0.5} if host in "bc" else {}) for host in "abc"]
    assert history(verdict([row for rows in before + after for row in rows])) == [
        *("a gpu0 fixed", "b gpu0 still failing", "c gpu0 new", "d gpu0 still failing")
    ]


UNDER = own("faulty", "is slow", "under-floor")


def without(rows, where):
    return [row for row in rows if not where(row)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (slow(host_gpu1=0.5), without(check("odd", day=2), lambda row: row["kernel"] == "memcpy")),
        (check("odd", verdicts={"gpu1": ECC}), check("odd", day=2, verdicts={"gpu1": BUSY})),
        (check("odd", verdicts={"gpu1": ECC}), check("odd", day=2)[:-6]),
        (check("odd", verdicts={"gpu1": ECC}), as_released(check("odd", day=2, preset=""))),
        (check("odd", verdicts={"gpu1": ECC}), check("odd", timestamp="1/2/2027 15:08")),
        (check("odd", verdicts={"gpu1": ECC}, time_s=1800), check("odd", day=2)),
        (
            edited(
                check("odd", verdicts={"gpu1": UNDER}),
                on("gpu1", "read"),
                status="slow",
                findings="under-floor",
                floor_gbps=3100,
            ),
            check("odd", day=2, floor_gbps=1),
        ),
    ],
)
def test_a_run_that_does_not_repeat_the_check_fixes_nothing(verdict, before, after):
    assert history(verdict(sound(), before, after)) == ["odd gpu1 still failing"]


def test_a_recheck_of_one_gpu_loses_no_others_but_a_whole_check_may(verdict):
    recheck = without(check("odd", day=2), lambda row: row["on"] != "gpu1")
    found = verdict(sound(), slow(host_gpu1=0.5), recheck)
    assert (found.status, history(found)) == (0, ["odd gpu1 fixed"])
    assert history(verdict(sound(), check("odd"), check("odd", 3, day=2))) == ["odd  new"]


def test_a_resumed_run_has_the_verdict_of_its_last_part_rows(verdict):
    whole, stopped = (
        check("odd", day=2),
        check("odd", verdicts=dict.fromkeys(["gpu0", "gpu1"], STOPPED)),
    )
    found = verdict(sound(), [*stopped[:1], *stopped[-6:], *whole[1:]], floors=CONTRACT)
    assert (found.status, history(found)) == (0, [])


def test_a_second_try_forgives_the_first_and_is_no_repair(verdict):
    *jobs, a, b, c, d, e, f = slow(numa0=0.8)
    found = verdict(sound(), [*jobs, check("odd")[0], a, b, c, d, e, f])
    assert (found.status, history(found)) == (0, [])


def test_one_run_saved_twice_has_no_history(verdict):
    assert history(verdict(sound(), slow(gpu1=0.5), slow(gpu1=0.5))) == ["odd gpu1 "]


@pytest.mark.parametrize(
    ("bad", "good", "known", "blamed"),
    [
        ("a ab ac", "bc", "", "a"),
        ("ab ac", "bc", "", "a"),
        ("ab", "", "", "ab"),
        ("ab", "ac bc", "", "ab"),
        ("ab ac", "ad bc", "", "a"),
        ("ab cd", "ac bd", "", "ab cd"),
        ("ab bc cd", "ac bd ad", "", "abcd"),
        ("ab ac bc", "", "", "abc"),
        ("ab ac abc", "bc", "a", ""),
    ],
)
def test_the_fewest_parts_are_blamed(bad, good, known, blamed):
    found = blame(map(frozenset, bad.split()), map(frozenset, good.split()), set(known))
    assert " ".join("".join(sorted(members)) for members in found) == blamed
