# SPDX-License-Identifier: GPL-2.0
#
# Everything but the module's own build, which is in Kbuild.

KDIR ?= /lib/modules/$(shell uname -r)/build
BUILD := build
JOBS := -j$(shell nproc)

.PHONY: all module demo check lint bench soak perf clean packages
all: module userspace

module:
	@test -d $(KDIR) || { \
		echo "There are no kernel headers in $(KDIR)."; \
		echo "Install them, give KDIR=..., or run 'make userspace'."; \
		exit 1; } >&2
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

include userspace/Makefile
include tests/Makefile

packages:
	@tests/install-packages

# A second make, because the first looked for the libraries before they came.
demo check lint bench soak: packages
	@$(MAKE) -s $(JOBS) userspace test-programs
	@tests/$@

perf: packages
	@tests/vm/build-perf $(BUILD)/perf

clean:
	rm -rf $(BUILD) Module.symvers modules.order module/compat/features.h
	find . -path ./.git -prune -o \( -name '*.o' -o -name '*.ko' -o \
		-name '*.mod' -o -name '*.mod.c' -o -name '.*.cmd' \) -exec rm {} +
