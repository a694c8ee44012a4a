# make report: a tour of this machine, ending in one page. No preset here uses managed memory.
REPORT_DIR ?= $(BUILD)/report
REPORT_PRESETS ?= quick cache threads numa links latency levels loaded random small

.PHONY: report
report:
	@scripts/setup.sh report
	@$(MAKE) $(SUBMAKE_FLAGS) --silent $(BUILD)/polystream
	@scripts/report-tour.sh "$(BUILD)/polystream" "$(REPORT_DIR)" "$(PYTHON)" $(REPORT_PRESETS)
