"""The build under the flags, environments and toolkits that users have."""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# The make that runs these tests exports its own settings; only where to find things is kept.
KEPT = ("PATH", "HOME", "HWLOC_PREFIX", "CC", "LD_LIBRARY_PATH")
ENVIRONMENT = {name: os.environ[name] for name in KEPT if name in os.environ}
CUDA_12_0 = "50 52 53 60 61 62 70 72 75 80 86 87 89 90"
CUDA_12_9 = f"{CUDA_12_0} 100 101 103 120 121"
CUDA_13_0 = "75 80 86 87 88 89 90 100 110 103 120 121"


def run(*command, cwd=ROOT, **variables):
    env = {**ENVIRONMENT, **variables}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def make(tmp_path):
    def run_make(*words, **variables):
        return run("make", f"BUILD={tmp_path}/build", "NVCC=", "MPICC=", *words, **variables)

    return run_make


@pytest.fixture
def quick_compiler(tmp_path):
    """Creates the file that it is asked for, in a folder that must exist, and does nothing else."""
    text = 'while [ $# != 0 ]; do [ "$1" != -o ] || : >"$2" || exit; shift; done'
    return f"CC={script(tmp_path / 'cc', text)}"


@pytest.fixture
def nvcc_command(make, tmp_path):
    """How the kernels would be compiled by a toolkit that knows the given architectures."""

    def command(known, *words, **variables):
        text = f'[ "$1" != --list-gpu-code ] || printf "sm_%s\\n" {known}'
        nvcc = script(tmp_path / "nvcc", text)
        lines = make("--dry-run", f"NVCC={nvcc}", *words, **variables).splitlines()
        return next(line for line in lines if line.endswith(" cuda_stream.cu"))

    return command


@pytest.mark.parametrize(
    ("known", "words", "code"),
    [
        (CUDA_12_0, [], "70 72 80 87 90 compute_90"),
        (CUDA_12_0, ["CUDA_ARCH=all-major"], "70 72 80 87 90 compute_90"),
        (CUDA_12_0, ["CUDA_ARCH=all"], "70 72 75 80 86 87 89 90 compute_90"),
        (CUDA_12_9, [], "70 72 80 87 90 100 101 120 compute_120"),
        (CUDA_13_0, [], "75 80 87 90 100 110 120 compute_120"),
    ],
)
def test_every_gpu_from_volta_on_gets_code(nvcc_command, known, words, code):
    assert re.findall(r",code=(?:sm_)?(\w+)", nvcc_command(known, *words)) == code.split()


def test_one_architecture_is_built_alone(nvcc_command):
    typed = nvcc_command(CUDA_13_0, "CUDA_ARCH=sm_90")
    assert re.findall(r"\S*arch=\S+", typed) == ["-arch=sm_90"]
    assert nvcc_command(CUDA_13_0, CUDA_ARCH="sm_90") == typed


def test_an_exported_architecture_in_another_tools_words_is_ignored(nvcc_command):
    assert nvcc_command(CUDA_13_0, CUDA_ARCH="8.0;9.0") == nvcc_command(CUDA_13_0)


@pytest.mark.parametrize("ptx", ["compute_90", "compute_120"])
def test_a_bulk_copy_on_sm_120_is_no_call_into_the_driver(tmp_path, ptx):
    if not shutil.which("nvcc") or "sm_120" not in run("nvcc", "--list-gpu-code"):
        pytest.skip("needs CUDA 12.8")
    (tmp_path / "copy.cu").write_text(
        "#include <device_ops.cuh>\n"
        "__global__ void staging_probe(const void *from, bool keep) {\n"
        "    stage_copy(stage_area(), from, 16, load_policy(keep));\n"
        "}\n"
    )
    flags = [f"-I{ROOT}/src/cuda/device", f"-gencode=arch={ptx},code=sm_120", "--cubin"]
    run("nvcc", *flags, "copy.cu", cwd=tmp_path)
    code = (tmp_path / "copy.cubin").read_bytes()
    assert b"staging_probe" in code
    assert b"__cuda_syscall" not in code


@pytest.mark.parametrize(
    "setting",
    [
        "CFLAGS=-Ofast",
        "CFLAGS=-O2 -ffast-math",
        "CFLAGS=-O2 -fno-fast-math -ffinite-math-only",
        "CFLAGS=-O2 -funsafe-math-optimizations",
        "CPPFLAGS=-Ofast",
        "LDFLAGS=-Ofast",
        "LDFLAGS=-ffast-math",
    ],
)
def test_fast_math_reaches_neither_the_compiler_nor_the_linker(make, tmp_path, setting):
    """The program fails if NaN is assumed away, or if tiny numbers are flushed to zero."""
    (tmp_path / "math.c").write_text(
        "#include <math.h>\n"
        "volatile double missing = NAN, tiny = 1e-310;\n"
        "int main(void) { return !isnan(missing) || tiny / 2 == 0; }\n"
    )
    (tmp_path / "math.mk").write_text(
        f"math: $(call objects,{tmp_path}/math.c)\n"
        f"\t$(LINK) -o {tmp_path}/math $^ && {tmp_path}/math; echo status $$?\n"
    )
    assert make("-s", "-f", "Makefile", "-f", tmp_path / "math.mk", setting, "math") == "status 0\n"


@pytest.mark.parametrize(
    ("machine", "flags", "isa", "own", "foreign"),
    [
        ("x86_64", "-march=native -mavx512vl -mfma", "sse2", "movntpd", r"\sv[a-z]+\d*[ps]d\s"),
        ("x86_64", "-march=skylake-avx512", "avx2", "%ymm", r"%zmm|%k\d|%[xy]mm(1[6-9]|[23]\d)"),
        ("aarch64", "-mcpu=a64fx", "neon", "stnp", r"\sz\d+\.[bhsd]"),
    ],
)
def test_each_vector_set_holds_only_its_own_instructions(
    make, tmp_path, machine, flags, isa, own, foreign
):
    tools = "" if platform.machine() == machine else f"{machine}-linux-gnu-"
    if not shutil.which(f"{tools}gcc"):
        pytest.skip(f"needs {tools}gcc")
    loops = tmp_path / f"build/obj/loops_{isa}.o"
    make(f"CC={tools}gcc", f"CFLAGS=-O2 {flags}", "WERROR=1", loops)
    code = run(f"{tools}objdump", "--disassemble", "--no-show-raw-insn", loops)
    assert own in code
    assert not re.findall(foreign, code)


def test_names_that_an_environment_exports_for_itself_change_nothing(quick_compiler):
    names = "BUILD TOOLS WERROR SANITIZE ARGS TESTS EMULATOR MANAGED REPORT_DIR CUDA_LIBS VERSION"
    exported = dict.fromkeys(names.split(), "x86_64-conda-linux-gnu")
    command = ("make", "--dry-run", "--always-make", quick_compiler, "NVCC=", "PYTHON=python3")
    for goal in ("all", "clean", "check", "lint-python", "run", "report"):
        assert run(*command, goal, **exported) == run(*command, goal)
    assert run(*command, "clean", **exported) == "rm -rf build\n"


def test_exported_flags_do_not_make_a_sub_make_rebuild(make, quick_compiler, tmp_path):
    exported = {"CFLAGS": "-Ofast", "CPPFLAGS": "-DNDEBUG"}
    (tmp_path / "again.mk").write_text("again: all\n\t@$(MAKE) all\n")
    built = make(quick_compiler, "-f", "Makefile", "-f", tmp_path / "again.mk", "again", **exported)
    assert built.count(" main.c\n") == 1


def test_clean_takes_its_turn_among_parallel_goals(make, quick_compiler, tmp_path):
    make(quick_compiler)
    assert make(quick_compiler, "-j4", "clean", "all").count(" main.c\n") == 1
    assert (tmp_path / "build/polystream").exists()
    make(quick_compiler, "-j4", "all", "clean")
    assert not (tmp_path / "build").exists()
