# make install, make uninstall and make dist.
.PHONY: install uninstall dist

PREFIX ?= /usr/local
# Some shells leave the tilde in PREFIX=~/.local to us.
INSTALL_ROOT = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))
BIN_DIR = $(INSTALL_ROOT)/bin
DATA_DIR = $(INSTALL_ROOT)/share/polystream
DOC_DIR = $(INSTALL_ROOT)/share/doc/polystream
MAN_PAGE = $(INSTALL_ROOT)/share/man/man1/polystream.1
COMPLETION = $(INSTALL_ROOT)/share/bash-completion/completions/polystream

REPORT_PACKAGE = $(shell cd scripts && find polystream_report -type f -not -name '*.pyc')
SITE_FILES = $(shell cd scripts && find sites -type f -not -name '*.pyc')
# The pages keep their places, so that their links and pictures work.
DOC_FILES = $(wildcard *.md LICENSE $(addsuffix /README.md,src scripts/* tests tests/*)) \
    $(shell find docs results -type f)
DIST_NAME := polystream-$(VERSION)

# $(call install_tree,FROM,FILES,TO)
install_tree = for file in $(2); do install -D -m 644 "$(1)/$$file" "$(3)/$$file" || exit; done

# sudo may reset PATH, and make would then quietly rebuild without the tool that it no longer finds.
# $(call keep_tool,VARIABLE,FILE IN settings)
keep_tool = $(if $(and $(filter file,$(origin $(1))),$(if $($(1)),,lost), \
    $(filter /%,$(firstword $(shell cat $(BUILD)/settings/$(2) 2>/dev/null)))), \
    $(error $(BUILD) was built with $(firstword $(shell cat $(BUILD)/settings/$(2))), which is not \
    on PATH now: give it as $(1)=, or an empty $(1)= to do without))
ifneq ($(filter install,$(MAKECMDGOALS)),)
$(call keep_tool,NVCC,cuda)
$(call keep_tool,MPICC,mpi)
endif

# The installed polystream-report names an interpreter that has pandas, which python3 may not be.
install: all $(BUILD)/polystream.1 $(BUILD)/polystream.completion
	install -D -t "$(BIN_DIR)" $(BUILD)/polystream $(if $(MPICC),$(BUILD)/polystream-mpi)
	sed '1s|python3|$(PYTHON)|' scripts/polystream-report > "$(BIN_DIR)/polystream-report"
	chmod 755 "$(BIN_DIR)/polystream-report"
	install -D -m 644 $(BUILD)/polystream.1 "$(MAN_PAGE)"
	install -D -m 644 $(BUILD)/polystream.completion "$(COMPLETION)"
	rm -rf "$(DATA_DIR)/polystream_report" "$(DOC_DIR)/docs" "$(DOC_DIR)/results"
	@$(call install_tree,scripts,$(REPORT_PACKAGE) $(SITE_FILES),$(DATA_DIR))
	install -D -t "$(DATA_DIR)/batch" scripts/batch/*.sh
	@$(call install_tree,.,$(DOC_FILES),$(DOC_DIR))

uninstall:
	rm -f $(foreach name,polystream polystream-mpi polystream-report,"$(BIN_DIR)/$(name)")
	rm -f "$(MAN_PAGE)" "$(COMPLETION)"
	rm -rf "$(DATA_DIR)" "$(DOC_DIR)"

$(BUILD)/polystream.1: $(BUILD)/polystream
	$< --man > $@.part && mv $@.part $@

$(BUILD)/polystream.completion: $(BUILD)/polystream
	$< --completion > $@.part && mv $@.part $@

dist:
	@test -e .git || { echo "make dist archives a commit, so it needs a git checkout" >&2; exit 1; }
	@git diff --quiet HEAD || echo "make dist: uncommitted changes are left out" >&2
	@mkdir -p $(BUILD)/dist
	git describe --always > $(BUILD)/dist/COMMIT
	git archive --prefix=$(DIST_NAME)/ --add-file=$(BUILD)/dist/COMMIT \
	    -o $(BUILD)/$(DIST_NAME).tar.gz HEAD
