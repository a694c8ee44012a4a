# `make` builds build/polystream: with CUDA where nvcc is found, and polystream-mpi where MPI is.
# `make NVCC=` and `make MPICC=` leave those out. docs/building.md lists the variables.

# `make -j clean all` would delete files while it builds them, so there each goal gets its own make.
ifneq ($(and $(filter clean,$(MAKECMDGOALS)),$(word 2,$(MAKECMDGOALS))),)
.NOTPARALLEL:
.PHONY: $(MAKECMDGOALS)
$(sort $(MAKECMDGOALS)):
	@$(MAKE) --no-print-directory $@
else

# Environments export such names for purposes of their own: conda's compilers set BUILD, and
# `make clean` deletes the folder that it names. So these count on the command line only.
OWN_VARIABLES := BUILD TOOLS WERROR SANITIZE ARGS TESTS PYTEST_ARGS EMULATOR MANAGED NVML_INCLUDE \
    REPORT_DIR REPORT_PRESETS COMPARE_ARGS PROOF_ARGS CUDA_INCLUDE CUDA_LIBS OBJECT_FLAGS \
    $(if $(filter sm_% compute_% all all-major native,$(CUDA_ARCH)),,CUDA_ARCH)
$(foreach name,$(OWN_VARIABLES),$(if $(filter environment,$(origin $(name))),$(eval undefine $(name))))

VERSION := 0.3.0
BUILD ?= build
CUDA_ARCH ?= all-major
CFLAGS ?= -O2 -g

ifeq ($(origin NVCC),undefined)
NVCC := $(firstword $(shell command -v nvcc) $(wildcard $(CUDA_HOME)/bin/nvcc /usr/local/cuda/bin/nvcc))
endif
ifeq ($(origin MPICC),undefined)
MPICC := $(shell command -v mpicc)
endif

WARNINGS := -Wall -Wextra -Wshadow $(if $(WERROR),-Werror)
# GCC 8 takes some designated initializers for positional ones, and warns of the members left out.
WARNINGS += $(if $(filter 8 8.%,$(shell $(CC) -dumpversion)),-Wno-missing-field-initializers)
SANITIZE_FLAGS := $(if $(SANITIZE),-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)
HWLOC_CFLAGS ?= $(if $(HWLOC_PREFIX),-isystem $(HWLOC_PREFIX)/include)
HWLOC_LIBS ?= $(if $(HWLOC_PREFIX),-L$(HWLOC_PREFIX)/lib -Xlinker -rpath=$(abspath $(HWLOC_PREFIX))/lib) -lhwloc

# A variable from the environment reaches a sub-make with our flags in it, and adding them again
# would rebuild everything.
ending_in = $(strip $(subst $(strip $(1)),,$(2)) $(1))
# NaN marks a missing figure and a poisoned array, and fast math assumes that there is none. At link
# time -fno-fast-math does not cancel all the flags that set the processor's mode, so those go.
exact_math = $(patsubst -Ofast,-O3,$(filter-out -ffast-math -funsafe-math-optimizations,$(1)))
override CPPFLAGS := $(call ending_in,-I. -Isrc -D_GNU_SOURCE $(HWLOC_CFLAGS),$(call exact_math,$(CPPFLAGS)))
override CFLAGS := $(call ending_in,-fno-fast-math,$(call exact_math,$(CFLAGS)))
override LDFLAGS := $(call exact_math,$(LDFLAGS))
COMPILE_FLAGS = -std=c11 -fopenmp $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(SANITIZE_FLAGS) -MMD -MP
LINK_FLAGS = -fopenmp $(CFLAGS) $(SANITIZE_FLAGS) $(LDFLAGS)
LINK = $(CC) $(LINK_FLAGS)
HOST_LIBS = $(HWLOC_LIBS) -lm -ldl -lpthread

# cpu_stream.c is compiled once per instruction set; src/cpu/isa.c picks one at run time.
MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
ISAS_x86_64 := sse2 avx2 avx512
ISAS_aarch64 := neon
ISAS := portable $(ISAS_$(MACHINE))
# Each set starts from the baseline, whatever CFLAGS asks for, or --isa would not be true. A later
# -march does not undo an -mavx2, but every later vector extension rests on SSE3 and goes with it.
BASELINE_x86_64 := -march=x86-64 -mno-sse3
BASELINE_aarch64 := -march=armv8-a
ISA_FLAGS_avx2 := -mavx2 -mfma
ISA_FLAGS_avx512 := -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma
# No builtins, or a copy loop becomes a call to memcpy.
LOOP_FLAGS := $(if $(SANITIZE),-O1,-O3) -fno-builtin -ffp-contract=fast -falign-loops=64
# GCC's scheduler shuffles the loads, and the L1 prefetcher then loses the stream: half the L2's rate.
LOOP_FLAGS += $(if $(findstring clang,$(shell $(CC) --version)),,-fno-schedule-insns -fno-schedule-insns2)

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
LOOP_OBJECTS := $(ISAS:%=$(BUILD)/obj/loops_%.o)
SOURCES := $(wildcard src/*/*.c src/*/*/*.c)
CUDA_SOURCES := $(filter src/cuda/% src/machine/gpu/%,$(SOURCES))
COMMON_SOURCES := main.c $(filter-out $(CUDA_SOURCES) %/single.c %/mpi.c,$(SOURCES))
COMMON_OBJECTS := $(call objects,$(COMMON_SOURCES)) $(LOOP_OBJECTS)
CUDA_HOST_OBJECTS := $(call objects,$(filter-out src/cuda/absent.c,$(CUDA_SOURCES)))
SINGLE_OBJECT := $(call objects,src/ranks/single.c)
MPI_OBJECT := $(call objects,src/ranks/mpi.c)

ifneq ($(NVCC),)
# nvcc knows where its headers and libraries are, however the toolkit was packaged.
nvcc_setting = $(subst ",,$(shell $(NVCC) --dryrun -x cu /dev/null 2>&1 | sed -n 's/^.. $(1)=//p'))
CUDA_INCLUDE := $(patsubst -I%,-isystem %,$(call nvcc_setting,INCLUDES))
CUDA_LIBS := $(call nvcc_setting,LIBRARIES) -lcudart_static -lrt
# CUDA 12.8 and 12.9 warn at every build that a later toolkit will drop Volta.
ARCH_FLAGS = $(shell scripts/make/cuda-arch.sh $(CUDA_ARCH) $(NVCC)) -Wno-deprecated-gpu-targets
# Without exceptions and guarded statics the kernels need no C++ library.
NVCC_FLAGS = -std=c++17 -O3 $(ARCH_FLAGS) --threads 0 -Isrc -Isrc/cuda/device \
    -Xfatbin -compress-all -Xcompiler -fno-exceptions,-fno-threadsafe-statics \
    $(if $(WERROR),-Werror all-warnings) $(NVCCFLAGS)
GPU_OBJECTS := $(CUDA_HOST_OBJECTS) $(BUILD)/obj/cuda_stream.o
else
GPU_OBJECTS := $(call objects,src/cuda/absent.c)
endif

.PHONY: all host-objects clean FORCE
# The longest compilations start first, so that none is left running alone at the end.
all: $(filter %/cuda_stream.o,$(GPU_OBJECTS)) $(LOOP_OBJECTS) $(BUILD)/polystream $(if $(MPICC),$(BUILD)/polystream-mpi)

host-objects: $(filter-out %/cuda_stream.o $(LOOP_OBJECTS),$(COMMON_OBJECTS) $(GPU_OBJECTS))

$(BUILD)/polystream: $(COMMON_OBJECTS) $(GPU_OBJECTS) $(SINGLE_OBJECT)
	$(LINK) -o $@ $^ $(CUDA_LIBS) $(HOST_LIBS)

$(BUILD)/polystream-mpi: $(COMMON_OBJECTS) $(GPU_OBJECTS) $(MPI_OBJECT)
	$(MPICC) $(LINK_FLAGS) -o $@ $^ $(CUDA_LIBS) $(HOST_LIBS)

$(BUILD)/obj/%.o: %.c $(BUILD)/settings/c
	@mkdir -p $(@D)
	$(CC) $(COMPILE_FLAGS) $(CUDA_INCLUDE) $(OBJECT_FLAGS) -c -o $@ $<

$(LOOP_OBJECTS): $(BUILD)/obj/loops_%.o: cpu_stream.c $(BUILD)/settings/c
	@mkdir -p $(@D)
	$(CC) $(filter-out -march=% -mcpu=%,$(COMPILE_FLAGS)) $(LOOP_FLAGS) $(BASELINE_$(MACHINE)) \
	    $(ISA_FLAGS_$*) -DLOOPS=loops_$* -DFOR_$* -c -o $@ $<

$(MPI_OBJECT): src/ranks/mpi.c $(BUILD)/settings/c $(BUILD)/settings/mpi
	@mkdir -p $(@D)
	$(MPICC) $(COMPILE_FLAGS) -c -o $@ $<

$(BUILD)/obj/cuda_stream.o: cuda_stream.cu $(BUILD)/settings/cuda
	@mkdir -p $(@D)
	$(NVCC) $(NVCC_FLAGS) -MMD -MP -c -o $@ $<

# An archive from `make dist` carries its commit in a file.
COMMIT := $(shell cat COMMIT 2>/dev/null || git describe --always --dirty 2>/dev/null || echo unknown)
$(BUILD)/obj/src/base/build.o: OBJECT_FLAGS = -DVERSION='"$(VERSION)"' -DCOMMIT='"$(COMMIT)"'
$(BUILD)/obj/src/base/build.o: $(BUILD)/settings/version

# Each file changes only when its setting does, which rebuilds what depends on that setting.
SETTING_c = $(CC) $(COMPILE_FLAGS) $(LOOP_FLAGS) $(CUDA_INCLUDE) $(NVCC)
SETTING_cuda = $(NVCC) $(NVCC_FLAGS)
SETTING_mpi = $(MPICC)
SETTING_version = $(VERSION) $(COMMIT)
$(addprefix $(BUILD)/settings/,c cuda mpi version): FORCE
	@mkdir -p $(@D)
	@echo '$(SETTING_$(@F))' | cmp -s - $@ || echo '$(SETTING_$(@F))' > $@

clean:
	rm -rf $(BUILD)

include $(wildcard scripts/make/*.mk tests/sim/sim.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
endif
