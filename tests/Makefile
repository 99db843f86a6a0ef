# SPDX-License-Identifier: GPL-2.0
#
# The programs that the tests run.  Included by the top-level Makefile.

TESTS := $(BUILD)/tests
TEST_CC = $(CC) $(USER_CPPFLAGS) $(WARNINGS) -g
in-tests = $(patsubst tests/%.c,$(TESTS)/%,$(wildcard tests/$(1)/*.c))

JUDGE := $(addprefix $(TESTS)/judge/,step-to-core score-values)

.PHONY: test-programs
test-programs: $(JUDGE) $(call in-tests,programs) $(call in-tests,tools) \
	$(addprefix $(TESTS)/programs/,walk32 crashes throws causes causes-O0 causes-objects causes-unseen \
	libfirst.so libsecond.so)

# With no C library, which picks its code by processor, it runs the same
# instructions on the host and in a guest.
BARE := -O1 -static -nostdlib -fno-pie -no-pie -fno-stack-protector \
	-fcf-protection=none -fno-inline -fno-optimize-sibling-calls
$(TESTS)/programs/walk $(TESTS)/programs/bystander: FLAGS := $(BARE)
$(TESTS)/programs/tenant: FLAGS := -O0 -pthread -Wl,-z,now
$(TESTS)/programs/smash: FLAGS := -O1 -fno-inline -fno-stack-protector \
	-U_FORTIFY_SOURCE -Wl,-z,now
$(TESTS)/programs/forks: FLAGS := -O1 -fno-inline -static -fno-pie -no-pie
$(TESTS)/programs/busy: FLAGS := -O2 -pthread
$(TESTS)/programs/victim: FLAGS := -O1 -fno-inline -pthread
$(TESTS)/programs/handlers: FLAGS := -O0 -pthread -Wl,-z,now
$(TESTS)/programs/crowd: FLAGS := -O0 -pthread -Wl,-z,now
$(TESTS)/programs/exercise: FLAGS := -O2 -pthread -Wl,-z,now
$(TESTS)/programs/timing: FLAGS := -O0 -pthread
$(TESTS)/programs/probes: FLAGS := -O0 -static
# The cheapest fork there is, and so the one on which our share is largest.
$(TESTS)/programs/cost: FLAGS := -O2 -static
$(TESTS)/tools/%: FLAGS := -O2
$(TESTS)/tools/plain-libipt: LIBS := -lipt
$(TESTS)/tools/bytes-after: LIBS := -lipt
$(TESTS)/tools/count-blocks: LIBS := -lipt
$(TESTS)/tools/kshark-load: LIBS := -lkshark

$(TESTS)/programs/walk32: tests/programs/walk.c
	@mkdir -p $(@D)
	$(TEST_CC) $(BARE) -m32 -o $@ $<

$(TESTS)/programs/crashes: $(wildcard tests/programs/crashes/*)
	@mkdir -p $(@D)
	$(TEST_CC) -O2 -fstack-protector-explicit -fcf-protection=none -U_FORTIFY_SOURCE \
		-pthread -o $@ $(filter %.c,$^)

$(TESTS)/programs/causes: FLAGS := -O2
$(TESTS)/programs/causes-O0: FLAGS := -O0 -fstack-protector-strong
$(addprefix $(TESTS)/programs/,causes causes-O0): $(wildcard tests/programs/causes/*.[ch])
	@mkdir -p $(@D)
	$(TEST_CC) $(FLAGS) -U_FORTIFY_SOURCE -pthread -o $@ $(filter %.c,$^)

$(TESTS)/causes-main.o: $(addprefix tests/programs/causes/,main.c causes.h)
	@mkdir -p $(@D)
	$(TEST_CC) -O2 -c -o $@ $<

$(TESTS)/programs/causes-objects: tests/programs/causes/objects.cc $(TESTS)/causes-main.o
	$(CXX) -Wall -Wextra -g -O2 -U_FORTIFY_SOURCE -pthread -o $@ $^ -ljson-c -lz

$(TESTS)/programs/causes-unseen: tests/programs/causes/unseen/unseen.c $(TESTS)/causes-main.o
	$(TEST_CC) -O2 -U_FORTIFY_SOURCE -pthread -o $@ $^ -ljson-c

$(TESTS)/programs/lib%.so: tests/programs/plugin/plugin.c
	@mkdir -p $(@D)
	$(TEST_CC) -O2 -Wno-missing-prototypes -shared -fPIC -DNAME=$*_library -o $@ $<

$(TESTS)/programs/throws: tests/programs/throws.cc
	@mkdir -p $(@D)
	$(CXX) -Wall -Wextra -g -O2 -pthread -o $@ $<

$(addprefix $(TESTS)/tools/,lengths count-cold plain-report user-mode): $(TESTS)/%: tests/%.c \
		$(BUILD)/libptsnap.a
	@mkdir -p $(@D)
	$(TEST_CC) $(FLAGS) -o $@ $< $(BUILD)/libptsnap.a $(USER_LIBS)

# The judge of recovered values: a single-step that ends in a core, and what compares the two.
STEPPER := $(addprefix tests/judge/,step-to-core.c encoder.c core.c)
$(TESTS)/judge/step-to-core: $(STEPPER)
$(TESTS)/judge/score-values: tests/judge/score-values.c
$(JUDGE): $(wildcard tests/judge/*.h) $(BUILD)/libptsnap.a
	@mkdir -p $(@D)
	$(TEST_CC) $(CFLAGS) -o $@ $(filter %.c,$^) $(BUILD)/libptsnap.a $(USER_LIBS)

$(TESTS)/unit/%: tests/unit/%.c $(wildcard tests/unit/*.h) $(BUILD)/libptsnap.a
	@mkdir -p $(@D)
	$(TEST_CC) $(CFLAGS) -g -o $@ $< $(BUILD)/libptsnap.a $(USER_LIBS) -lcmocka

# With libFuzzer for "make fuzz"; else each only replays the files that it is given.
FUZZ_MAIN := tests/fuzz/replay.c
$(TESTS)/fuzz/%: tests/fuzz/%.c tests/fuzz/fuzz.h $(BUILD)/libptsnap.a
	@mkdir -p $(@D)
	$(TEST_CC) $(CFLAGS) -o $@ $< $(FUZZ_MAIN) $(BUILD)/libptsnap.a $(USER_LIBS)

.PHONY: harnesses sanitized fuzzers
harnesses: $(filter-out %/replay,$(call in-tests,fuzz))

# The suites that need no guest run on this build.
SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
sanitized:
	@$(MAKE) BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' userspace harnesses \
		$(BUILD)/sanitized/tests/judge/score-values \
		$(subst $(BUILD)/,$(BUILD)/sanitized/,$(call in-tests,unit))

fuzzers:
	@$(MAKE) BUILD=$(BUILD)/fuzzers CC=clang WARNINGS=-w FUZZ_MAIN=-fsanitize=fuzzer \
		CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' harnesses

$(TESTS)/%: tests/%.c
	@mkdir -p $(@D)
	$(TEST_CC) $(FLAGS) -o $@ $< $(LIBS)
