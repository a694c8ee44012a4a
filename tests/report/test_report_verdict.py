"""The page and `outliers` fail the same nodes, and name the part and the cause."""

import html
import re

import pytest
from report_samples import burn_in, cpu, gpu, json_text, machine, node, parsed, save

SKIPPED = {"gbps": None, "status": "skipped", "notes": "too little memory"}
LOST = gpu(
    "",
    None,
    "gpu3",
    host="odd",
    status="skipped",
    findings="missing",
    notes="CUDA does not list it",
)


@pytest.fixture
def causes(tmp_path, report):
    """Judges a node `odd` among three sound ones, and returns what is said against it."""

    def judge(rows, name="odd.csv"):
        for host in "abc":
            save(tmp_path / f"{host}.csv", node(host))
        if isinstance(rows, str):
            (tmp_path / name).write_text(rows)
        else:
            save(tmp_path / name, rows)
        outliers = report("outliers", tmp_path, "--format", "csv")
        made = report("html", tmp_path, "-o", tmp_path / "p.html", "--max-pictures=0", "--check")
        text, faults = html.unescape((tmp_path / "p.html").read_text()), parsed(outliers.out)
        assert outliers.status == made.status == (4 if faults else 0)
        assert re.findall("<dt>(.*?)</dt>", text[: text.index('id="plots"')]) == ["odd"] * bool(
            faults
        )
        assert f"<h2>{3 if faults else 4} of 4 nodes pass</h2>" in text
        assert all(fault["machine"] == "odd" and fault["why"] in text for fault in faults)
        return [f"{fault['on']}: {fault['why']}" for fault in faults]

    return judge


def odd(**cells):
    """The last GPU's last row is changed."""
    *rows, last = node("odd")
    return [*rows, last | cells]


def released(**cells):
    return [
        {name: cell for name, cell in row.items() if name != "findings"} for row in odd(**cells)
    ]


def with_window(**cells):
    return [*odd(), odd(scope="window", elapsed_s=30.5, **cells)[-1]]


SICK = {
    "failed": (odd(gbps=None, status="failed", notes="z[7] is wrong"), "gpu3: failed: z[7] is"),
    "under a floor": (odd(status="slow", notes="2% under the floor"), "gpu3: slow: 2% under"),
    "ECC errors": (odd(status="slow", findings="ecc-errors"), "gpu3: slow: "),
    "no reference": (odd(findings="no-reference", notes="no such row"), "gpu3: no such row"),
    "an outlier": (odd(gbps=2700, sm_mhz=900), "gpu3: SM clock 900 MHz"),
    "a lost GPU": ([*node("odd", 3), LOST], "gpu3: skipped: CUDA does not list it"),
    "a slow window": (with_window(status="slow", notes="under the floor"), "gpu3: slow: under"),
    "a failed window": (with_window(gbps=None, status="failed", notes="z[7]"), "gpu3: failed"),
    "a slow total": (
        [*odd(), gpu(on="gpu0+gpu1", host="odd", scope="total", status="slow")],
        "gpu0+gpu1: slow",
    ),
    "released, ECC": (
        released(notes="the GPU's memory has had 3 uncorrected ECC errors"),
        "gpu3: the GPU's memory",
    ),
    "released, hot": (
        released(notes="throttled; the GPU's clocks are held down by overheating"),
        "gpu3: throttled",
    ),
    "released, narrow": (
        released(notes="the link is narrowed to PCIe 5 x8 from PCIe 5 x16"),
        "gpu3: the link is",
    ),
    "all skipped": ([row | SKIPPED for row in odd()], ": measured nothing: too little memory"),
    "a header alone": ([], ": has no results"),
    "an empty file": ("", ": has no results"),
    "a GPU fewer": (
        node("odd", 3),
        ": 3 GPUs measured, where similar nodes have 4; none at 0000:03",
    ),
    "no GPU": (node("odd", 0), ": 0 GPUs measured, where similar nodes have 4"),
    "a GPU skipped": (
        [row | SKIPPED if row["on"] == "gpu1" else row for row in odd()],
        ": 3 GPUs measured",
    ),
    "the CPU skipped": (
        [row | SKIPPED if row["on"] == "cpu" else row for row in odd()],
        "cpu: was not measured",
    ),
    "less memory": (
        node("odd", gib=704),
        "cpu: has 704 GiB of memory, where similar nodes have 768",
    ),
    "one module of 24": (node("odd", gib=736), "cpu: has 736 GiB"),
}
NAMED_ONLY = "power-cap other-process slow-link slower-than-like drift noisy"
SOUND = {
    "the same": odd(),
    "firmware keeps more": node("odd", gib=764.5),
    "more memory and GPUs": node("odd", 8, 1536),
    "only named findings": odd(findings=NAMED_ONLY),
    "released, power-capped": released(
        notes="throttled; the GPU's clocks are held down by its power cap"
    ),
    "shrunk": odd(gbps=900, findings="in-cache shrunk"),
    "one row skipped": odd(**SKIPPED),
    "a dip with no floor": with_window(gbps=1000),
    "another CPU and no GPU": [cpu(host="odd", device="Another CPU", memory_bytes=1 << 36)],
    "a total of all ranks": [*odd(), gpu(on="all-ranks", scope="total", host=None)],
    "a rank for each GPU": [
        row | {"on": "gpu0", "joined": "gpu0", "from": "gpu0", "to": row["to"] and "gpu0"}
        if row["on"] != "cpu"
        else row
        for row in odd()
    ],
}


@pytest.mark.parametrize("name", SICK)
def test_a_sick_node_fails(causes, name):
    rows, cause = SICK[name]
    [said] = causes(rows)
    assert said.startswith(cause)


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_node_passes(causes, name):
    assert causes(SOUND[name]) == []


def test_json_names_a_node_without_rows(causes):
    [said] = causes(json_text([], machine=machine("odd")), "job-17.json")
    assert "job-17.json: no result rows" in said


def test_json_gives_the_capacity_that_older_rows_lack(causes):
    text = json_text([row | {"memory_bytes": None} for row in odd()], machine=machine("odd", 22))
    assert causes(text, "odd.json") == [
        "cpu: has 704 GiB of memory, where similar nodes have 768 GiB"
    ]


@pytest.mark.parametrize("smaller", [{"gpus": 0}, {"gpus": 2}, {"gib": 384}])
def test_a_second_kind_of_node_is_not_a_fault(tmp_path, report, smaller):
    rows = [row for n in range(8) for row in node(f"n{n}", **(smaller if n < 3 else {}))]
    assert report("outliers", save(tmp_path / "r.csv", rows)).status == 0


def test_a_page_that_was_written_is_status_0_without_check(tmp_path, report):
    path = save(tmp_path / "r.csv", [cpu(status="slow")])
    assert report("html", path, "-o", tmp_path / "p.html", "--max-pictures=0").status == 0


@pytest.mark.parametrize(
    ("rows", "said"), [(burn_in([3000, 2900])[:-1], "Incomplete"), ([LOST], "does not list")]
)
def test_a_file_with_no_finished_case_makes_a_page(tmp_path, report, rows, said):
    assert report("html", save(tmp_path / "r.csv", rows), "-o", tmp_path / "p.html").status == 0
    assert said in (tmp_path / "p.html").read_text()


def cpus(*rates, **last):
    rows = [cpu(host=f"n{n}", gbps=rate) for n, rate in enumerate(rates)]
    return [*rows[:-1], rows[-1] | last]


@pytest.mark.parametrize(
    ("rows", "status", "tally"),
    [
        (
            cpus(100, 100, 100, 50, findings="starved"),
            3,
            "3 of 4 nodes pass; 1 could not be judged",
        ),
        (cpus(100, 100, 100, 50, threads=1), 3, "3 of 4 nodes pass; 1 could not be judged"),
        (cpus(100, 101, 60, 61), 3, "0 of 4 nodes pass; 4 could not be judged"),
        (cpus(100, 100, 100, 50, threads=1, floor_gbps=40), 0, "4 of 4 nodes pass"),
    ],
)
def test_a_node_whose_speed_was_not_judged_does_not_pass(tmp_path, report, rows, status, tally):
    path = save(tmp_path / "r.csv", rows)
    outliers = report("outliers", path)
    made = report("html", path, "-o", tmp_path / "p.html", "--max-pictures=0", "--check")
    assert outliers.status == made.status == status
    assert f"{tally}.\n" in outliers.out and f"<h2>{tally}<" in (tmp_path / "p.html").read_text()


def test_no_claim_is_made_about_clocks_that_were_not_read(tmp_path, report):
    outcome = report("outliers", save(tmp_path / "r.csv", cpus(100, 100, 100, 50)), "--format=csv")
    assert [fault["why"] for fault in parsed(outcome.out)] == ["cause unknown"]
