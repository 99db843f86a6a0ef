# SPDX-License-Identifier: GPL-2.0

obj-m += ptsnap.o
ptsnap-y := $(addprefix module/, \
	contents.o corebudget.o coredump.o coreentry.o coreshim.o cpus.o \
	crash.o detach.o directory.o eventfile.o events.o freeze.o ioctl.o \
	lastcrash.o layout.o ledger.o locator.o log.o machine.o main.o note.o \
	origin.o pathfile.o peek.o perffs.o psb.o reaper.o recorder.o region.o \
	registry.o rescue.o ring.o scribe.o sleep.o snapshot.o span.o stop.o \
	sysfile.o tasks.o text.o tracepoint.o)

# For the rig alone.  The KUnit module is the real objects under another main.
obj-$(PTSNAP_TEST_MODULES) += tests/vm/modules/ptsnap_smash.o
obj-$(PTSNAP_TEST_MODULES) += tests/vm/modules/ptsnap_oops.o
obj-$(PTSNAP_TEST_MODULES) += tests/vm/modules/ptsnap_die.o
obj-$(PTSNAP_TEST_MODULES) += tests/vm/modules/ptsnap_gate.o
ifdef PTSNAP_KUNIT
ptsnap-y := $(filter-out module/main.o, $(ptsnap-y))
ptsnap-y += $(addprefix tests/kunit/, \
	coreshim_kunit.o ledger_kunit.o note_kunit.o rescue_kunit.o ring_kunit.o)
ccflags-y += -I$(src)/module
endif

ccflags-y += -I$(src)/kernel/include/uapi -I$(obj)/module/compat
ccflags-y += -include $(src)/module/compat/compat.h

# Each TEST_X block of features.c that compiles defines HAVE_X.
features := $(obj)/module/compat/features.h
feature-flags = $(NOSTDINC_FLAGS) $(LINUXINCLUDE) $(KBUILD_CPPFLAGS) \
	$(KBUILD_CFLAGS) $(KBUILD_CFLAGS_MODULE) -DKBUILD_MODNAME='"test"' \
	-DKBUILD_BASENAME='"test"' -include linux/compiler_types.h

quiet_cmd_features = PROBE   $@
      cmd_features = $(CONFIG_SHELL) $(src)/module/compat/probe.sh $< $@ \
			$(CC) $(feature-flags)

$(features): $(src)/module/compat/features.c $(src)/module/compat/probe.sh \
		$(objtree)/Module.symvers FORCE
	$(call if_changed,features)

$(addprefix $(obj)/, $(ptsnap-y) $(filter tests/%, $(obj-m))): $(features)
targets += module/compat/features.h
