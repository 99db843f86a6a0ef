# SPDX-License-Identifier: GPL-2.0
#
# Everything but the module's own build, which is in Kbuild.

KDIR ?= /lib/modules/$(shell uname -r)/build
BUILD := build
JOBS := -j$(shell nproc)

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

packages:
	@tests/install-packages

# A second make, because the first looked for the libraries before they came.
demo check check-debian lint bench soak: packages
	@$(MAKE) -s $(JOBS) userspace test-programs $(if $(filter check,$@),sanitized)
	@tests/$@

fuzz: packages
	@tests/install-packages clang libclang-rt-dev
	@$(MAKE) -s $(JOBS) userspace test-programs fuzzers
	@tests/fuzz/run

# This one installs nothing.  MODULE=FILE tests a module that is built already.
check-hardware: $(if $(MODULE),,module) userspace test-programs $(BUILD)/tests/walk.steps
	@tests/$@ $(or $(MODULE),ptsnap.ko)

# A file, so that a guest need not do it: under emulation it takes many minutes.
$(BUILD)/tests/walk.steps: $(BUILD)/tests/tools/single-step $(BUILD)/tests/programs/walk
	$^ >$@.part && mv $@.part $@

perf: packages
	@tests/vm/build-perf $(BUILD)/perf

clean:
	rm -rf $(BUILD) Module.symvers modules.order module/compat/features.h
	find . -path ./.git -prune -o \( -name '*.o' -o -name '*.ko' -o \
		-name '*.mod' -o -name '*.mod.c' -o -name '.*.cmd' \) -exec rm {} +
