# `make sim`: the product's objects on a simulated CUDA runtime. See tests/sim/README.md.
.PHONY: sim

ifeq ($(NVCC),)
sim:
	$(error the simulator needs the CUDA Toolkit's headers, and no nvcc was found)
else

SIM_KERNELS := $(BUILD)/obj/tests/sim/kernels.o
SIM_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/sim/runtime/*.c)) \
	$(BUILD)/obj/tests/sim/settings.o $(SIM_KERNELS)
SIM_SELFTEST_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/sim/selftest*.c))
SIM_PRODUCT := $(COMMON_OBJECTS) $(CUDA_HOST_OBJECTS) $(SIM_OBJECTS)
SIM_NVML := $(BUILD)/sim/libnvidia-ml.so.1
# Unlike DT_RUNPATH, DT_RPATH outranks LD_LIBRARY_PATH and reaches a sanitizer's dlopen, so a real
# NVML is never loaded. The fake one calls back into the program for sim_activity.
SIM_LDFLAGS = $(LINK_FLAGS) -pthread -rdynamic -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/sim:$$ORIGIN'

sim: $(BUILD)/polystream-sim $(if $(MPICC),$(BUILD)/polystream-sim-mpi)

$(BUILD)/polystream-sim: $(SIM_PRODUCT) $(SINGLE_OBJECT) | $(SIM_NVML)
	$(CC) $(SIM_LDFLAGS) -o $@ $^ $(HOST_LIBS) -lm

$(BUILD)/polystream-sim-mpi: $(SIM_PRODUCT) $(MPI_OBJECT) | $(SIM_NVML)
	$(MPICC) $(SIM_LDFLAGS) -o $@ $^ $(HOST_LIBS) -lm

$(BUILD)/sim/selftest: $(SIM_SELFTEST_OBJECTS) $(SIM_OBJECTS) $(BUILD)/obj/src/cuda/timer.o $(SIM_NVML)
	$(CC) $(SIM_LDFLAGS) -o $@ $^ -lcmocka -lm

# The simulator checks each access itself, so AddressSanitizer would only slow the kernels.
$(SIM_KERNELS): cuda_stream.cu $(BUILD)/settings/c
	@mkdir -p $(@D)
	$(CXX) -x c++ -std=c++17 -Itests/sim/include $(CPPFLAGS) -O2 $(WARNINGS) \
		$(SANITIZE_FLAGS) -fno-sanitize=address \
		-fno-exceptions -fno-rtti -fno-threadsafe-statics -MMD -MP -c -o $@ $<

$(SIM_NVML): $(wildcard tests/sim/nvml/* tests/sim/settings.[ch] tests/sim/activity.h) $(BUILD)/settings/c
	@mkdir -p $(@D)
	$(CC) -std=c11 $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(SANITIZE_FLAGS) -shared -fPIC \
		-fvisibility=hidden -pthread -Wl,-soname,$(@F) -o $@ $(filter %.c,$^) -lm
endif
