# The tests. Nothing here installs anything; `make test` sets up first, then runs `make check`.
.PHONY: check check-unit check-nvml test-programs test-gpu test-slurm test-emulated

include $(wildcard tests/tests.mk)

TESTS ?= tests --ignore=tests/gpu --ignore=tests/numa
PYTEST = POLYSTREAM_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q $(PYTEST_ARGS)
# With pytest-xdist, files run side by side: only a few, since a run of polystream takes every core.
SIDE_BY_SIDE = $(shell $(PYTHON) -c 'import xdist' 2>/dev/null && \
    echo --numprocesses=auto --maxprocesses=4 --dist=loadfile)

check test-slurm test-emulated: PYTHON_FOR := test
test-gpu: PYTHON_FOR := test-gpu

check: all test-programs $(if $(NVCC),sim) check-unit
	$(PYTEST) $(SIDE_BY_SIDE) -m 'not slurm' $(TESTS)

check-unit: test-programs $(if $(NVCC),$(BUILD)/sim/selftest)
	@for program in $(BUILD)/unit/test_* $(if $(NVCC),$(BUILD)/sim/selftest); do \
	    echo $$program; $$program || exit; \
	done

# Not every toolkit has nvml.h; NVML_INCLUDE names another folder that does.
NVML_CFLAGS = $(addprefix -isystem ,$(NVML_INCLUDE))
check-nvml:
	$(CC) -std=c11 $(CPPFLAGS) $(WARNINGS) $(NVML_CFLAGS) $(CUDA_INCLUDE) -fsyntax-only tests/nvml_check.c

test-gpu: all
	$(if $(NVCC),,$(error make test-gpu needs the CUDA Toolkit: put nvcc on PATH or set NVCC))
	$(if $(filter 1,$(MANAGED)),POLYSTREAM_MANAGED=1) $(PYTEST) tests/gpu

test-slurm: all
	tests/batch/with-slurm.sh env $(PYTEST) -m slurm tests/batch

test-emulated: $(BUILD)/polystream
	$(if $(EMULATOR),,$(error set EMULATOR to a command, such as "qemu-x86_64 -cpu Nehalem"))
	POLYSTREAM_EMULATOR='$(EMULATOR)' $(PYTEST) $(SIDE_BY_SIDE) -m portable tests/cli
