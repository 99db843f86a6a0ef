# SPDX-License-Identifier: GPL-2.0

obj-m += ptsnap.o
ptsnap-y := module/main.o
ptsnap-y += $(addprefix module/compat/, \
	perf.o sysfile.o task_work.o tracepoint.o)
ptsnap-y += module/filter/filter.o
ptsnap-y += $(addprefix module/notes/, \
	directory.o log.o machine.o mappings.o note.o note_file.o vmcoreinfo.o)
ptsnap-y += $(addprefix module/record/, \
	budget.o charge.o cpus.o events.o faults.o forgotten.o guests.o history.o \
	hold.o jobs.o kept.o lend.o process.o psb.o pt_output.o pt_scan.o reaper.o \
	recorder.o registry.o ring.o session.o share.o span.o stalls.o tasks.o)
ptsnap-y += $(addprefix module/record/machine/, \
	cuts.o join.o mmaps.o pieces.o probes.o slots.o switches.o tape.o whole.o)
ptsnap-$(CONFIG_MEMCG) += module/record/cgroup.o
ptsnap-y += $(addprefix module/crash/, \
	ftrace_instance.o ftrace_notes.o ftrace_tables.o \
	freeze.o hooks.o oopses.o reboot.o reserved.o reserved_code.o \
	reserved_file.o reserved_save.o reserved_writer.o stop.o suspend.o)
ptsnap-y += $(addprefix module/save/, \
	core_ntfile.o core_room.o core_shim.o coredump.o snapshot.o snapshot_fit.o \
	snapshot_kept.o snapshot_machine.o snapshot_write.o)
ptsnap-y += $(addprefix module/perffs/, \
	event_file.o ioctl.o perffs.o)

# Only the tests build these.  The KUnit module is ptsnap.ko with the suites in
# place of main.o.
obj-$(PTSNAP_TEST_MODULES) += tests/vm/modules/ptsnap_smash.o
obj-$(PTSNAP_TEST_MODULES) += tests/vm/modules/ptsnap_oops.o
obj-$(PTSNAP_TEST_MODULES) += tests/vm/modules/ptsnap_bugs.o
CFLAGS_tests/vm/modules/ptsnap_bugs.o := -g
obj-$(PTSNAP_TEST_MODULES) += tests/vm/modules/ptsnap_die.o
obj-$(PTSNAP_TEST_MODULES) += tests/vm/modules/ptsnap_gate.o
ifdef CONFIG_DYNAMIC_FTRACE_WITH_REGS
obj-$(PTSNAP_TEST_MODULES) += tests/vm/modules/ptsnap_in_cut.o
endif
obj-$(PTSNAP_TEST_MODULES) += tests/vm/modules/ptsnap_slow_console.o
obj-$(PTSNAP_TEST_MODULES) += tests/vm/modules/ptsnap_vmx.o
ifdef PTSNAP_KUNIT
ptsnap-y := $(filter-out module/main.o, $(ptsnap-y))
ptsnap-y += $(addprefix tests/kunit/, \
	budget_kunit.o core_shim_kunit.o note_kunit.o pt_scan_kunit.o reserved_kunit.o \
	ring_kunit.o)
endif

ccflags-y += -I$(src)/module -I$(src)/kernel/include/uapi -I$(obj)/module/compat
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
