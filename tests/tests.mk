# The test programs: cmocka unit tests, and a CPU-only polystream with faults linked in.
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
CPU_PRODUCT := $(COMMON_OBJECTS) $(call objects,src/cuda/absent.c) $(SINGLE_OBJECT)
WRAPPED := loops_for poison_outputs check_results clock_gettime

test-programs: $(UNIT_TESTS) $(BUILD)/polystream-faulty

$(UNIT_TESTS): $(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(filter-out %/obj/main.o,$(CPU_PRODUCT))
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -lcmocka $(HOST_LIBS)

$(BUILD)/polystream-faulty: $(CPU_PRODUCT) $(BUILD)/obj/tests/faults.o
	$(LINK) $(WRAPPED:%=-Wl,--wrap=%) -o $@ $^ $(HOST_LIBS)
