# `make test-numa`: polystream on a real kernel with several NUMA nodes. See tests/numa/README.md.
.PHONY: test-numa check-numa

GUEST_PROGRAMS := $(addprefix $(BUILD)/,polystream polystream-sim numa/polystream-mpi numa/observe)
# Debian 12's is Linux 6.1, and has all the drivers that the guest needs built in.
GUEST_KERNEL = $(shell apt-cache depends linux-image-cloud-amd64 | sed -n 's/ *Depends: //p')
GUEST_FILES = $(TOOLS)/numa

test-numa:
	@scripts/setup.sh numa
	@$(MAKE) $(SUBMAKE_FLAGS) check-numa

check-numa: PYTHON_FOR := numa
check-numa: $(GUEST_PROGRAMS)
	test -e $(GUEST_FILES)/vmlinuz || \
	    tests/numa/unpack.sh $(GUEST_KERNEL) './boot/vmlinuz-*' $(GUEST_FILES)/vmlinuz
	test -e $(GUEST_FILES)/dmi_memory_id || \
	    tests/numa/unpack.sh udev '*/dmi_memory_id' $(GUEST_FILES)/dmi_memory_id
	POLYSTREAM_GUEST_FILES=$(abspath $(GUEST_FILES)) $(PYTEST) tests/numa

$(BUILD)/numa/observe: $(BUILD)/obj/tests/numa/observe.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SANITIZE_FLAGS) -o $@ $^

# MPICH's launcher is two programs, where Open MPI's is a tree of plug-ins and settings.
$(BUILD)/numa/polystream-mpi: src/ranks/mpi.c $(COMMON_OBJECTS) $(call objects,src/cuda/absent.c)
	@mkdir -p $(@D)
	mpicc.mpich $(filter-out -MMD -MP,$(COMPILE_FLAGS)) $(LDFLAGS) -o $@ $^ $(HOST_LIBS)
