"""What the command line accepts, and how it refuses the rest."""

import json

import pytest
from cpu_runs import BRIEF, GIB, KIB, MIB, ONE_ROW, TINY, column, sysroot

pytestmark = pytest.mark.portable

REFUSED = [
    *((f"--size={v}", f"'{v}'") for v in ("0", "-1", "12x", "", "nan", "inf", "0x10", "1e", "K")),
    ("--size 18446744073709551615", "limit of 1 PiB"),
    ("--size 1e999999", "limit"),
    ("--size 1001%", "limit of 1000%"),
    ("--size 7", "less than one element"),
    ("--size 4 --type float,double", "less than one element"),
    ("--size 1M,", "''"),
    ("--size 1G..4K", "rising range"),
    ("--size 4K..", "''"),
    ("--size 4K..1G:x1", "rising range"),
    ("--size 4K..1G:+0", "rising range"),
    ("--size 4K..50%", "rising range"),
    ("--elements 1..1000000000:+1", "limit of 1000000"),
    ("--elements 1.5", "whole number"),
    ("--elements 4 --size 4K", "not both"),
    ("--samples 0", "'0'"),
    ("--samples 1000001", "limit of 1000000"),
    ("--samples 2 --time 1", "not both"),
    ("--time 0", "above 0"),
    ("--time 0,5", "'0,5'"),
    ("--threads 0", "'0'"),
    ("--threads 4097", "limit of 4096"),
    ("--block-size 1025", "limit of 1024"),
    ("--stride 12", "not a multiple"),
    ("--stride 8K --size 4K", "larger than the array"),
    ("--kernel traid", "read, write, copy"),
    ("--type half", "double, float"),
    ("--isa avx", "avx2"),
    ("--preset fast", "quick"),
    ("--variant avx2-normal-s0-p0", "variant column"),
    ("--on gpu", "gpuN"),
    ("--on local", "gpuN"),
    ("--on gpu0+gpu0", "with itself"),
    ("--on cpu+numa0", "overlap"),
    ("--on cpu --backend device", "cannot reach device memory"),
    ("--on cpu --kernel copy --from cpu+own --to cpu+own+numa0", "same number"),
    *((f"--memory numa0:{w}+numa1:1", "0 to 1000") for w in ("", "-1", "1.5", "x", "1001", "3:1")),
    ("--memory numa0:" + "9" * 30 + "+numa1", "0 to 1000"),
    ("--memory numa0:0+numa1:0", "at least one weight"),
    ("--memory numa0:3", "split over"),
    ("--memory numa0:1+numa0:2", "with itself"),
    ("--on numa0:3+numa1:1", "split over"),
    ("--on cpu --kernel copy --from cpu:3+own --to cpu+own:3", "same weights"),
    ("--preset numa --preset loaded", "--preset is given twice"),
    ("--expect a.csv --expect b.csv", "--expect is given twice"),
    ("--min-gbps fast", "'fast'"),
    ("--min-gbps gpus=4000", "gpu, cpu, host-link, peer-link"),
    ("--min-gbps gpu=4000,400", "KIND=RATE"),
    ("--min-gbps gpu=4000,", "KIND=RATE"),
    ("--min-gbps gpu=", "above 0"),
    ("--min-gbps cpu=0", "above 0"),
    ("--min-gbps gpu=1,cpu=2,GPU=3", "two floors for gpu"),
    ("--min-gbps 1,5", "'1,5'"),
    ("--min-peak 101", "limit of 100"),
    ("--tolerance 5", "needs --expect"),
    ("--format xml", "table, csv, json, prometheus"),
    ("--csv --format json", "contradicts"),
    ("--csv=yes", "takes no value"),
    ("--output results.xlsx", ".csv"),
    ("--append", "--output"),
    ("--append --output results.json", "CSV"),
    ("--append --force --output results.csv", "--force"),
    ("--label " + "x" * 256, "limit of 255"),
    ("--label \udcff", "UTF-8"),
    ("--size", "needs a value"),
    ("--size --csv", "needs a value"),
    ("--kernels read", "did you mean --kernel"),
    ("triad", "'triad'"),
]


@pytest.mark.parametrize("line, cause", REFUSED, ids=[ascii(line[:40]) for line, _ in REFUSED])
def test_nonsense_is_status_2_and_names_the_cause(polystream, tmp_path, line, cause):
    result = polystream(*line.split(), cwd=tmp_path)
    assert (result.status, result.stdout) == (2, "")
    assert cause in result.stderr
    assert result.stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())


SIZES = {
    "4096,4k,4KiB,4kib,4096B": [4 * KIB] * 5,
    "4kB,2MB,2mb,0.1GB,1e9": [4000, 2_000_000, 2_000_000, 10**8, 10**9],
    "512M, 1.5GiB ,2 G,1T": [512 * MIB, 3 * GIB // 2, 2 * GIB, 1024 * GIB],
    "15,4103": [8, 4096],
    "4K..20K": [4 * KIB, 8 * KIB, 16 * KIB],
    "1K..64K:x4": [KIB, 4 * KIB, 16 * KIB, 64 * KIB],
    "1kB..1MB:x10": [10**3, 10**4, 10**5, 10**6],
    "8..32:+8,1M": [8, 16, 24, 32, MIB],
    "10%..30%:+10%,0.5%,AUTO": ["10%", "20%", "30%", "0.5%", "auto"],
}


@pytest.mark.parametrize("text", SIZES)
def test_sizes_and_ranges(polystream, text):
    # Rows name the size even where there is nothing to run on.
    rows = polystream.rows("--on", "numa999", "--kernel", "read", "--size", text, status=3)
    assert column(rows, "size") == [str(size) for size in SIZES[text]]


def test_a_percentage_is_of_the_free_memory(polystream, tmp_path):
    arguments = (*BRIEF, "--kernel", "read", "--size", "1%", "--threads", "1", "--format", "json")
    result = polystream(*arguments, env=sysroot(tmp_path, available=256 * MIB)).json
    free = result["machine"]["available_bytes"]
    assert 200 * MIB < free < 256 * MIB
    assert result["rows"][0]["array_bytes"] == pytest.approx(free / 100, abs=8)


def test_names_ignore_letter_case_and_rows_use_the_first_name(polystream):
    rows = polystream.rows(*TINY, "--KERNEL=Scale,TRIAD", "--Type", "Float", "--memory", "CPU")
    assert column(rows, "kernel", "type", "from") == [(k, "float", "cpu") for k in ("mul", "triad")]


def test_o_is_short_for_output(polystream, tmp_path):
    result = polystream(*ONE_ROW, "--label", "-o", "-o", "a.csv", "-o=b.json", cwd=tmp_path)
    assert result.status == 0, result.stderr
    assert json.loads((tmp_path / "b.json").read_text())["rows"][0]["label"] == "-o"
    assert (tmp_path / "a.csv").exists()


def test_an_optional_value_does_not_swallow_a_short_option(polystream):
    assert polystream("--lock-clocks", "-h").stdout == polystream("-h").stdout


def test_a_repeated_list_option_adds_to_the_list(polystream):
    assert column(polystream.rows(*ONE_ROW, "--kernel", "read"), "kernel") == ["triad", "read"]
