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
    $(if $(NVML_INCLUDE),,tests/nvml_check.c) $(if $(NVCC),,$(CUDA_SOURCES) tests/sim/%),$(C_FILES))
TIDY_NAMES := $(if $(NVCC),cuda_stream.cu) $(ISAS:%=loops_%) $(TIDY_FILES)
PASSED := $(BUILD)/obj/tidy
.PHONY: $(TIDY_NAMES:%=tidy/%)

lint-tidy: $(TIDY_NAMES:%=tidy/%)
$(TIDY_NAMES:%=tidy/%): tidy/%: $(PASSED)/%.ok

TIDY_SOURCE = $*
TIDY_FLAGS = -std=c11 -fopenmp $(CPPFLAGS) $(WARNINGS) $(CUDA_INCLUDE)
TIDY_LIMITS :=
$(PASSED)/src/ranks/mpi.c.ok: TIDY_FLAGS += $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(MPICC) -show)))
$(PASSED)/src/base/build.c.ok: TIDY_FLAGS += -DVERSION='""' -DCOMMIT='""'
$(PASSED)/tests/nvml_check.c.ok: TIDY_FLAGS += $(NVML_CFLAGS)
$(PASSED)/loops_%.ok: TIDY_SOURCE = cpu_stream.c
$(PASSED)/loops_%.ok: TIDY_FLAGS += $(ISA_FLAGS_$(*:loops_%=%)) -DLOOPS=$* -D$(*:loops_%=FOR_%)
# clang cannot read the headers of a newer toolkit, so it reads the kernels as the simulator does.
$(PASSED)/cuda_stream.cu.ok: TIDY_FLAGS = -x c++ -std=c++17 -Itests/sim/include $(CPPFLAGS) $(WARNINGS)
# The analyser spends its whole budget on each of a kernel's many instances, which share their code.
$(PASSED)/cuda_stream.cu.ok $(ISAS:%=$(PASSED)/loops_%.ok): \
    TIDY_LIMITS := -Xclang -analyzer-config -Xclang max-nodes=20000

# A file that has passed is read again only when it, a header of its own or a setting changes.
$(TIDY_NAMES:%=$(PASSED)/%.ok): $(PASSED)/%.ok: .clang-tidy scripts/make/lint.mk $(BUILD)/settings/c
	@mkdir -p $(@D)
	@echo clang-tidy $*; clang-tidy --quiet $(TIDY_SOURCE) -- $(TIDY_FLAGS) $(TIDY_LIMITS)
	@$(CC) $(TIDY_FLAGS) -MM -MP -MT $@ -MF $(@:.ok=.d) $(TIDY_SOURCE)
	@touch $@
