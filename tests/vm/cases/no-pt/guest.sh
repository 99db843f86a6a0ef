# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# A processor without PT: ptsnap and the module do the ftrace half.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

TRACING=/sys/kernel/tracing OURS=/sys/kernel/tracing/instances/ptsnap

check "an event that does not exist is named" \
	says 1 "no event matches 'sched:bogus'" ptsnap record --events sched,sched:bogus
check "an unknown event starts no ftrace instance" test ! -e $OURS
check "only root may record events" says 1 'run as root' as 1000 ptsnap record -e sched
check "recording events needs neither PT nor the module" \
	ptsnap record --events 'sched:sched_process_e*'
check "more events can be added" ptsnap record -e sched_switch -e 9p:9p_client_req
check "just the events that were asked for are on" \
	equal "$(cut -d: -f2 $OURS/set_event | sort | xargs)" \
	'9p_client_req sched_process_exec sched_process_exit sched_switch'
check "status counts the events" says 0 'ftrace: +4 events' ptsnap status

echo "somebody else's" >$TRACING/trace_marker
echo 1 >$TRACING/snapshot
echo "and another's" >$TRACING/trace_marker
echo 8 >$OURS/buffer_size_kb
for mask in 1 2; do
	seq 50 | taskset $mask xargs -I{} cat /out/lib.sh >/dev/null
done
# Only so that the two can be compared.
echo 0 >$OURS/tracing_on
cat $OURS/trace >/out/live.trace
check "a snapshot of the events is taken" ptsnap snapshot -o /out/first
check "our snapshot leaves the top snapshot buffer's events" \
	grep -q "somebody else's" $TRACING/snapshot
check "our snapshot leaves the top buffer's events" grep -q "and another's" $TRACING/trace
echo 64 >$OURS/buffer_size_kb
ptsnap record -e sched_switch
echo 'between the snapshots' >$OURS/trace_marker
mkdir /full && mount -t tmpfs -o size=8k none /full
check "a snapshot onto a full disk fails, and keeps the events" \
	says 1 'the next snapshot will have them' ptsnap snapshot -o /full/second
echo 'before a closed pipe' >$OURS/trace_marker
ptsnap snapshot -o - | true
echo 'after the failures' >$OURS/trace_marker
check "a second snapshot is taken" ptsnap snapshot -o /out/second
echo 'after the snapshots' >$OURS/trace_marker
# The kernel ends a read of a full buffer early, if a writer overtakes it.
echo 0 >$OURS/tracing_on
check "events are still recorded after a snapshot" grep -q 'after the snapshots' $OURS/trace
echo 1 >$OURS/tracing_on
echo 2 >/proc/sys/kernel/kptr_restrict
check "a snapshot with the kernel's symbols hidden is partial" \
	says 3 kptr_restrict ptsnap snapshot -o /out/third
echo 0 >/proc/sys/kernel/kptr_restrict
check "a snapshot keeps the earlier ones at its default name" \
	equal "$(cd /tmp && for _ in 1 2 3; do ptsnap snapshot 2>/dev/null; done && echo ptsnap.snapshot*)" \
	'ptsnap.snapshot ptsnap.snapshot.old ptsnap.snapshot.old.1'
check "stop --events succeeds" ptsnap stop --events
check "stop --events leaves no instance" test ! -e $OURS
ptsnap record -e sched_switch
check "stop -a ends the recording of events too" ptsnap stop -a
check "stop --events says when no events are recorded" says 1 'no events' ptsnap stop --events

check "the module loads with no PT, even with cpus=all" load cpus=all
check "the module says once that there is no PT" \
	equal "$(dmesg | grep -c 'ptsnap: .*no Intel PT')" 1
check "record says that there is no PT" says 1 'has no Intel PT' ptsnap record -- true
check "record -e -a is refused with no PT" says 1 'has no Intel PT' ptsnap record -e sched -a
check "a refused record -e -a leaves nothing to save" \
	says 1 'nothing of yours is recorded' ptsnap snapshot
check "check says that there is no PT" says 1 'FIX +processor' ptsnap check

echo function >/sys/kernel/tracing/current_tracer
echo 'the last mark' >/sys/kernel/tracing/trace_marker
echo c >/proc/sysrq-trigger
