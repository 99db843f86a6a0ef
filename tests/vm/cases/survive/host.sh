# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Freezing at a crash that the kernel survives, going on, and suspend.

# shellcheck source=tests/vm/cases/deaths/cells.sh
. "$TOP/tests/vm/cases/deaths/cells.sh"
# shellcheck source=tests/manual.sh
. "$TOP/tests/manual.sh"

script_of crashes.md 'An oops' >"$DIR/example"
boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --dump elf --memory 512 \
	--expect 'BUG: (kernel NULL|KASAN: null-ptr-deref in die_by)|WARNING: .*ptsnap_die'
cd "$DIR" || exit

# has_run FILE FUNCTION: by libipt's packets alone.
has_run()
{
	convert "$1"
	bytes_after "$2" symbols "$(the_stream "$1.d")"
}

convert oops
convert oops.later
check "a frozen trace stays as it was, through reading, work and hotplug" \
	cmp oops.d/cpu1.pt oops.later.d/cpu1.pt
check "a frozen trace ends at the oops" within 1 "$(has_run oops die_by_oops)" 8192
check "a frozen trace's file names the oops" grep 'The kernel oopsed on CPU 1' oops.log
check "a frozen trace's file, away from its kernel, says that it lacks code" \
	grep "lacks the kernel's code" oops.log
check "a WARN's report quotes its own line of the log" \
	grep '^  WARNING: .*ptsnap_die' <(ptconvert report warn.extract 2>&1)

# It is here for its checkers, and has no /proc/kcore, no types and no suspend.
[ "$KERNEL" != debug ] || return 0

check "the oops's extract names the function" blames oops.extract die_by_oops
check "the oops's extract has the oops in its log" says 0 'NULL pointer' ptconvert show oops.extract
check "a WARN's extract names the function" blames warn.extract die_by_warn
for cpu in 0 1; do
	check "CPU $cpu is recorded after a suspend" has_run "resumed$cpu" start_dying
	check "a task on CPU $cpu is recorded after a suspend" \
		converts_whole "core$cpu" --sysroot "$PROGRAMS"
	check "the trace of a task on CPU $cpu goes on from a suspend to its crash" \
		says 0 '^_start ' open_calls "core$cpu.d/trace.dat" 0
done
check "a later panic is the cause of the vmcore, not the oops" blames panic.elf die_by_panic
