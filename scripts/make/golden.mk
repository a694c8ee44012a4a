# `make golden` rewrites the expected outputs in tests/golden. See the README there.
.PHONY: golden

ifneq ($(NVCC),)
STEADY := $(BUILD)/polystream-steady $(if $(MPICC),$(BUILD)/polystream-steady-mpi)
STEADY_OBJECT := $(BUILD)/obj/tests/golden/steady.o
STEADY_WRAPPED := cpu_register gpu_register cpu_discover check_results gpu_toolkit clock_gettime \
    gethostname time build_version build_commit build_compiler
STEADY_LINK = $(SIM_LDFLAGS) $(STEADY_WRAPPED:%=-Wl,--wrap=%) -o $@ $^ $(HOST_LIBS)

sim: $(STEADY)

# sim.mk is read after this file, so its variables are expanded late.
.SECONDEXPANSION:
$(BUILD)/polystream-steady: $$(SIM_PRODUCT) $(STEADY_OBJECT) $(SINGLE_OBJECT) | $$(SIM_NVML)
	$(CC) $(STEADY_LINK)

$(BUILD)/polystream-steady-mpi: $$(SIM_PRODUCT) $(STEADY_OBJECT) $(MPI_OBJECT) | $$(SIM_NVML)
	$(MPICC) $(STEADY_LINK)
endif

golden: PYTHON_FOR := test
golden: sim
	POLYSTREAM_UPDATE_GOLDEN=1 $(PYTEST) tests/golden
