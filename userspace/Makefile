# SPDX-License-Identifier: GPL-2.0
#
# The two commands.  Included by the top-level Makefile.

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes \
	-Wstrict-prototypes -Wno-missing-field-initializers
# The tests and CI make warnings fatal; a user's newer compiler should not.
ifdef CI
WARNINGS += -Werror
endif
USER_CPPFLAGS := -std=gnu11 -fsigned-char -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-Iuserspace/lib -iquote module -Ikernel/include/uapi \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I libtracefs 2>/dev/null))
USER_LIBS := -lZydis -lbpf -ldw -lelf -liberty \
	-ltraceevent -ljson-c -larchive -llzo2 -lsnappy -lzstd -ldeflate -lz -lresolv

# Distributions have libipt only on x86.
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
USER_LIBS += -lipt
LEFT_OUT := userspace/ptconvert/without_libipt.c
else
LEFT_OUT := userspace/lib/write/intel/% userspace/lib/pt/packet_walk.c \
	$(addprefix userspace/ptconvert/,intel_% packets.c ptdump.c ptxed.c)
endif

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out $(LEFT_OUT),$(wildcard $(1))))
LIB_OBJECTS := $(call objects,userspace/lib/*/*.c userspace/lib/*/*/*.c module/filter/*.c)

.PHONY: userspace
userspace: $(BUILD)/ptconvert $(BUILD)/ptsnap $(BUILD)/ptdump $(BUILD)/ptxed

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(USER_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/libptsnap.a: $(LIB_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/ptconvert: $(call objects,userspace/ptconvert/*.c) $(BUILD)/libptsnap.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

$(BUILD)/ptdump $(BUILD)/ptxed: | $(BUILD)/ptconvert
	ln -sf ptconvert $@

# It runs on the recorded machine, so it needs few libraries.
$(BUILD)/ptsnap: $(call objects,userspace/ptsnap/*.c) $(BUILD)/libptsnap.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -ltracefs -lz

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
