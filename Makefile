# SPDX-License-Identifier: GPL-2.0
#
# Everything but the module's own build, which is in Kbuild.

KDIR ?= /lib/modules/$(shell uname -r)/build
BUILD := build
PARALLEL := -j$(shell nproc)

.PHONY: all module demo check check-debian check-hardware lint bench soak fuzz perf clean \
	packages
all: module userspace

module:
	@test -d $(KDIR) || { \
		echo "There are no kernel headers in $(KDIR)."; \
		echo "Install them, give KDIR=..., or run 'make userspace'."; \
		exit 1; } >&2
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

include userspace/Makefile
include userspace/dist/Makefile
# A package is built without the tests.
-include tests/Makefile

SUITE_PACKAGES := tools rig linux suites

packages:
	@tests/install-packages $(SUITE_PACKAGES)

# Each of these starts a second make, because the first looked for the libraries before
# they were installed.
demo:
	@tests/install-packages tools rig gdb trace-cmd
	@$(MAKE) -s $(PARALLEL) userspace $(BUILD)/tests/programs/smash
	@tests/$@

check check-debian bench soak: packages
	@$(MAKE) -s $(PARALLEL) userspace test-programs $(BUILD)/tests/walk.steps \
		$(if $(filter check,$@),sanitized)
	@tests/$@

lint:
	@tests/install-packages $(SUITE_PACKAGES) linters
	@tests/$@

fuzz:
	@tests/install-packages $(SUITE_PACKAGES) clang libclang-rt-dev
	@$(MAKE) -s $(PARALLEL) userspace test-programs fuzzers
	@tests/fuzz/run

# This one installs nothing.  MODULE=FILE tests a module that is built already.
check-hardware: $(if $(MODULE),,module) userspace test-programs $(BUILD)/tests/walk.steps
	@tests/$@ $(or $(MODULE),ptsnap.ko)

# The single-step that traces are judged against.  It takes seconds, or in a guest minutes.
$(BUILD)/tests/walk.steps: $(BUILD)/tests/tools/single-step $(BUILD)/tests/programs/walk
	$^ >$@.part && mv $@.part $@

perf:
	@tests/install-packages tools rig linux
	@tests/vm/build-perf $(BUILD)/perf

clean:
	rm -rf $(BUILD) Module.symvers modules.order module/compat/features.h
	find . -path ./.git -prune -o \( -name '*.o' -o -name '*.ko' -o \
		-name '*.mod' -o -name '*.mod.c' -o -name '.*.cmd' \) -exec rm {} +
