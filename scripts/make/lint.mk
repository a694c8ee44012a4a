# The linters, on the product, the scripts and the tests alike. `make lint` sets up, then runs lint-all.
.PHONY: lint-all lint-format lint-warnings lint-tidy lint-shell lint-python format-all

# Downloaded tools, shared by every BUILD.
TOOLS ?= build/tools
LINTERS := $(TOOLS)/linters

find_files = $(shell find $(wildcard src scripts tests) -type f -name '$(1)')
C_FILES = $(wildcard *.c) $(call find_files,*.c)
C_FAMILY = $(C_FILES) $(wildcard *.h *.cu) $(foreach type,h cu cuh,$(call find_files,*.$(type)))
PYTHON_SOURCE = $(shell find scripts -type f -name '*.py' -o -type f -name 'polystream-*')

lint-all: lint-format lint-shell lint-python lint-warnings lint-tidy

lint-format:
	@echo clang-format; clang-format --dry-run --Werror $(C_FAMILY)

lint-shell:
	@echo shellcheck; shellcheck --external-sources .ci/run $(wildcard .ci/*.sh) $(call find_files,*.sh)

lint-python: $(LINTERS)/ready
	$(LINTERS)/bin/ruff check .
	$(LINTERS)/bin/ruff format --check .
	@echo mypy; $(LINTERS)/bin/mypy $(PYTHON_SOURCE)

lint-warnings: all test-programs $(if $(NVCC),sim $(BUILD)/sim/selftest yardstick)

format-all: $(LINTERS)/ready
	@clang-format -i $(C_FAMILY)
	$(LINTERS)/bin/ruff check --select I --fix .
	$(LINTERS)/bin/ruff format .

$(LINTERS)/ready: scripts/setup/lint-requirements.txt
	@echo "setup: installing with pip, in $(LINTERS):" $$(grep -v '^#' $<)
	@python3 -m venv --clear $(LINTERS)
	@$(LINTERS)/bin/pip install --quiet --requirement $<
	@touch $@

# Without a toolkit, MPI or NVML, the files that need its headers are left out.
TIDY_FILES := $(filter-out cpu_stream.c $(if $(MPICC),,src/ranks/mpi.c) \
    $(if $(NVML_INCLUDE),,tests/nvml_check.c) $(if $(NVCC),,src/cuda/% tests/sim/%),$(C_FILES))
TIDY_TARGETS := $(TIDY_FILES:%=tidy/%)
TIDY = @echo clang-tidy $(@:tidy/%=%); clang-tidy --quiet
TIDY_FLAGS = -std=c11 -fopenmp $(CPPFLAGS) $(WARNINGS) $(CUDA_INCLUDE)
.PHONY: $(TIDY_TARGETS) $(ISAS:%=tidy/loops_%) tidy/cuda_stream.cu

lint-tidy: $(TIDY_TARGETS) $(ISAS:%=tidy/loops_%) $(if $(NVCC),tidy/cuda_stream.cu)

tidy/src/ranks/mpi.c: TIDY_FLAGS += $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(MPICC) -show)))
tidy/tests/nvml_check.c: TIDY_FLAGS += $(NVML_CFLAGS)
tidy/src/base/build.c: TIDY_FLAGS += -DVERSION='""' -DCOMMIT='""'
$(TIDY_TARGETS): tidy/%:
	$(TIDY) $* -- $(TIDY_FLAGS)

$(ISAS:%=tidy/loops_%): tidy/loops_%:
	$(TIDY) cpu_stream.c -- $(TIDY_FLAGS) $(ISA_FLAGS_$*) -DLOOPS=loops_$* -DFOR_$*

# clang cannot read the headers of a newer toolkit, so it reads the kernels as the simulator does.
tidy/cuda_stream.cu:
	$(TIDY) cuda_stream.cu -- -x c++ -std=c++17 -Itests/sim/include $(CPPFLAGS) $(WARNINGS)
