# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Runs twice: to crash with no kdump while a persistent ftrace instance records, and to find its
# events after the reboot.  With a file /out/reset, the machine is reset with no panic.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

LAST=$PERFFS/last-crash
TRACING=/sys/kernel/tracing
OURS=$TRACING/instances/ptsnap
MEMORY='mem_address=0x10000000 mem_size=32M'

work()
{
	taskset 1 cat /out/lib.sh >/dev/null
	taskset 2 cat /out/lib.sh >/dev/null
}

before()
{
	# shellcheck disable=SC2086 # a list of words
	load $MEMORY
	check "before any crash there is no last-crash" test ! -e "$LAST"
	check "an unused persistent instance is no recording" equal "$(ptsnap status | grep -c ftrace)" 0
	echo 'p:opened do_sys_openat2 fd=%di:s32' >$TRACING/kprobe_events
	check "record -e uses the persistent instance" \
		ptsnap record -e sched_switch,9p_client_req,opened,rcu_utilization
	check "it enables no event in an instance of another name" \
		equal "$(cat $TRACING/instances/other/events/enable)" 0
	echo before-the-snapshot >$OURS/trace_marker
	check "a snapshot of it succeeds" ptsnap snapshot -o /out/first.snapshot
	echo v9fs_file_open vfs_open sysrq_handle_crash >$OURS/set_ftrace_filter
	echo function >$OURS/current_tracer
	echo >$OURS/trace
	echo in-the-other >$TRACING/instances/other/trace_marker
	[ -e /out/reset ] || ptsnap record -a
	work
	echo 1 >$OURS/options/pause-on-trace
	cat $OURS/trace >/out/first.trace
	cat $OURS/events/9p/9p_client_req/format $OURS/events/kprobes/opened/format \
		$OURS/events/sched/sched_switch/format >/out/first.formats
	touch /out/crashed
	sync
	[ -e /out/reset ] && key=b || key=c
	echo "$key" >/proc/sysrq-trigger
}

after()
{
	# This probe takes the id that the first boot's had.
	echo 'p:another vfs_read count=%dx:u64 more=%si:u64' >$TRACING/kprobe_events
	check "with no module, record -e leaves the last boot's events alone" \
		says 1 "holds the last boot's events; load the module" ptsnap record -e sched_switch
	# shellcheck disable=SC2086
	load $MEMORY
	check "after the reboot perffs lists the crash" says 0 '^last-crash$' ls "$PERFFS"
	check "with it, record -e still refuses" says 1 "copy $LAST and remove it" ptsnap record -e sched_switch
	ptsnap stop -a
	ptsnap snapshot -o /out/refused.snapshot 2>/dev/null
	check "no snapshot takes those events for this boot's" test ! -e /out/refused.snapshot
	cp "$LAST" /out/last-crash
	check "reading last-crash consumes nothing" cmp -n 1000000 "$LAST" /out/last-crash
	cat $OURS/trace >/out/second.trace
	echo in-this-boot >$TRACING/trace_marker
	dump-me

	rm "$LAST"
	check "rm takes last-crash away" test ! -e "$LAST"
	check "record -e then uses the instance" ptsnap record -e sched_process_exec
	echo vfs_open >$OURS/set_ftrace_filter
	echo function >$OURS/current_tracer
	work
	check "a snapshot of this boot succeeds" ptsnap snapshot -o /out/second.snapshot
	unload
	# shellcheck disable=SC2086
	load $MEMORY
	check "this boot's events are no last-crash" test ! -e "$LAST"
	check "stop -e succeeds" ptsnap stop -e
	check "it leaves the instance empty and off" \
		equal "$(grep -vc '^#' $OURS/trace) $(cat $OURS/events/enable)" '0 0'
	unload
}

if [ -e /out/crashed ]; then
	after
else
	before
fi
