"""Every kernel gives the right data on the hardware, in every form and shape."""

import shutil

import gpu_checks as checks
import pytest
from gpu_checks import BRIEFLY, FORMS, listed

ODD_SIZES = (1, 31, 1025, 1000003)


@pytest.mark.parametrize("backend", ["device", "pinned"])
def test_every_kernel_verifies_at_odd_sizes(gpu, backend):
    checks.check_every_kernel(gpu, ODD_SIZES, "--backend", backend, "--on", "gpu0")


def test_every_form_verifies_in_cache(gpu, forms):
    variants = forms([*FORMS, *(f"{form}-keep" for form in FORMS)])
    checks.check_variants(gpu, variants, (3, 30011))


def test_every_form_verifies_beyond_the_cache(gpu, forms, cache_bytes):
    checks.check_variants(gpu, forms(FORMS), (cache_bytes + 1027,))


def test_every_form_verifies_in_pinned_memory(gpu, forms):
    checks.check_variants(gpu, forms(FORMS), (100003,), "--backend", "pinned")


def test_launch_shapes_down_to_one_thread(gpu):
    checks.check_launch_shapes(gpu)


def test_short_passes(gpu):
    checks.check_short_passes(gpu)


def test_strides(gpu):
    checks.check_strides(gpu, 1000003)


def test_more_than_2_to_the_32_elements(gpu, forms):
    elements = 2**32 + 1027
    variants = forms(["tile-256", "staged-256-t4096-x4", "loop-512-x4"])
    kernels = ("--kernel", "read,write,copy", "--type", "float", "--variant", listed(variants))
    result = gpu("--on", "gpu0", *kernels, "--elements", elements, *BRIEFLY, "--csv")
    if any("too little memory" in row["notes"] for row in result.rows):
        pytest.skip("needs a GPU with 33 GiB free")
    ran = [row for row in result.rows if row["status"] != "skipped"]
    checks.assert_true_byte_counts(ran)
    assert {(row["kernel"], int(row["elements"])) for row in ran} == {
        (kernel, elements) for kernel in ("read", "write", "copy")
    }
    assert result.status == 0


@pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="needs compute-sanitizer on PATH")
@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "synccheck", "initcheck"])
def test_compute_sanitizer_finds_nothing(gpu, forms, tool, tmp_path):
    log = tmp_path / "log"
    sanitizer = ("compute-sanitizer", "--tool", tool, "--error-exitcode", 9, "--log-file", log)
    kernels = ("--kernel", "dot,nstream,memcpy,latency", "--type", "float", "--elements", 4099)
    variants = forms([*FORMS, "loop-33-g3"])
    case = ("--on", "gpu0", *kernels, "--variant", listed(variants))
    result = gpu(*case, "--samples", 1, "--no-telemetry", "--csv", prefix=sanitizer, timeout=60)
    assert result.status == 0, result.stderr + log.read_text()[:4000]
    assert len(result.rows) == 2 * len(variants) + 2
    checks.assert_verified(result.rows)
