# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# With no PT, ftrace's events can be saved live.  A vmcore still has our note, and
# ftrace stopped at the panic.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --bare "${QUICK_KERNEL[@]}" --kdump --no-pt
cd "$DIR" || exit

check "a live snapshot converts whole" converts_whole first
trace-cmd report -N -t -i first.d/trace.dat >listing
check "a live snapshot's events equal the instance's trace file" same_events listing '' live.trace
check "a live snapshot has a module's events" grep -m 1 '9p_client_req: ' listing
check "a live snapshot marks where older events were lost" grep DROPPED listing
check "the second snapshot has what came since the first, in spite of two failures" \
	equal "$(ptconvert show second | sed -n 's/.*tracing_mark_write: //p' | xargs)" \
	'between the snapshots before a closed pipe after the failures'
check "the third snapshot has none of those again" equal "$(ptconvert show third | grep -c 'between the')" 0
check "the second snapshot has nothing older or newer" \
	equal "$(ptconvert show second | grep -c 'after the snap\| cat-')" 0

check "readelf shows the PTSNAP note" says 0 PTSNAP readelf -n vmcore
check "the vmcore converts whole" converts_whole vmcore
check "a vmcore with no PT converts to trace.dat alone" equal "$(ls vmcore.d)" trace.dat
trace-cmd report -i vmcore.d/trace.dat >listing
check "the vmcore has the last mark" grep 'the last mark' listing
check "the function tracer reaches the panic" grep -E 'function: +sysrq_handle_crash' listing
check "the function tracer stops at the panic, before the way into kdump" \
	equal "$(grep -cE 'function: +(__crash_kexec|dump_stack|crash_save)' listing)" 0
