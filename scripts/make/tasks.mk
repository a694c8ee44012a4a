# The goals that set the machine up first. Each then starts a fresh make, which looks for the
# compiler and MPI anew.
.PHONY: run test lint format

# An interpreter that has the modules of the goal PYTHON_FOR once scripts/setup.sh has run.
PYTHON_FOR := report
PYTHON ?= $(shell scripts/setup.sh --python $(PYTHON_FOR))

SUBMAKE_FLAGS = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
# dnf puts Open MPI outside PATH.
WITH_MPI := PATH="$$PATH:/usr/lib64/openmpi/bin"

# Only this make turns serial, so that no other goal compiles during set-up.
ifneq ($(filter run test lint format report,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

# Standard output is the program's alone: `make run ARGS=--csv > file` gives clean CSV.
run:
	@scripts/setup.sh run
	@$(MAKE) $(SUBMAKE_FLAGS) --silent $(BUILD)/polystream >&2
	@$(BUILD)/polystream $(ARGS)

test:
	@$(WITH_MPI) scripts/setup.sh test
	@$(WITH_MPI) $(MAKE) $(SUBMAKE_FLAGS) check

# Other settings in the same folder would have `make` and `make lint` rebuild each other's work.
LINT_SETTINGS = $(if $(WERROR),,WERROR=1 BUILD=$(BUILD)/lint CUDA_ARCH=sm_90)
lint:
	@$(WITH_MPI) scripts/setup.sh lint
	@$(WITH_MPI) $(MAKE) $(SUBMAKE_FLAGS) --keep-going $(LINT_SETTINGS) lint-all

format:
	@$(WITH_MPI) scripts/setup.sh lint
	@$(MAKE) $(SUBMAKE_FLAGS) format-all
