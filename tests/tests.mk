# The test programs: cmocka unit tests, a CPU-only polystream with faults linked in, and two that
# show the Python tests what the C tables and rules say.
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
TEST_TOOLS := $(BUILD)/write_schema $(BUILD)/name_outliers
CPU_PRODUCT := $(COMMON_OBJECTS) $(call objects,src/cuda/absent.c) $(SINGLE_OBJECT)
CPU_LIBRARY := $(filter-out %/obj/main.o,$(CPU_PRODUCT))
WRAPPED := loops_for poison_outputs check_results clock_gettime memcpy load_await

.PHONY: schema
test-programs: $(UNIT_TESTS) $(TEST_TOOLS) $(BUILD)/polystream-faulty

$(BUILD)/unit/test_sampling: UNIT_FLAGS := -Wl,--wrap=clock_gettime
$(BUILD)/unit/test_placement: UNIT_FLAGS := -Wl,--wrap=madvise,--wrap=hwloc_set_area_membind
$(UNIT_TESTS): $(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(CPU_LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(UNIT_FLAGS) -o $@ $^ -lcmocka $(HOST_LIBS)

$(TEST_TOOLS): $(BUILD)/%: $(BUILD)/obj/tests/%.o $(CPU_LIBRARY)
	$(LINK) -o $@ $^ $(HOST_LIBS)

$(BUILD)/polystream-faulty: $(CPU_PRODUCT) $(BUILD)/obj/tests/faults.o
	$(LINK) $(WRAPPED:%=-Wl,--wrap=%) -o $@ $^ $(HOST_LIBS)

schema: $(BUILD)/write_schema
	$< > scripts/polystream_report/schema.json
