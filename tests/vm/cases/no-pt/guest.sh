# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# A processor without PT: ptsnap and the module do the ftrace half.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

TRACING=/sys/kernel/tracing OURS=/sys/kernel/tracing/instances/ptsnap

check "an event that does not exist is named" \
	says 1 "no event matches 'sched:bogus'" ptsnap record --events sched,sched:bogus
check "and nothing is started" test ! -e $OURS
check "only root may record events" says 1 'run as root' as 1000 ptsnap record -e sched
check "they need neither PT nor the module" ptsnap record --events 'sched:sched_process_e*'
check "more can be added" ptsnap record -e sched_switch -e 9p:9p_client_req
check "and just those are on" equal "$(cut -d: -f2 $OURS/set_event | sort | xargs)" \
	'9p_client_req sched_process_exec sched_process_exit sched_switch'
check "status counts them" says 0 'ftrace: +4 events' ptsnap status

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
check "a snapshot is taken" ptsnap snapshot -o /out/first
check "other buffers keep their events" grep -q "somebody else's" $TRACING/snapshot
check "as does the top one" grep -q "and another's" $TRACING/trace
echo 64 >$OURS/buffer_size_kb
ptsnap record -e sched_switch
echo 'between the snapshots' >$OURS/trace_marker
check "and a second" ptsnap snapshot -o /out/second
echo 'after the snapshots' >$OURS/trace_marker
# The kernel ends a read of a full buffer early, if a writer overtakes it.
echo 0 >$OURS/tracing_on
check "recording goes on" grep -q 'after the snapshots' $OURS/trace
echo 1 >$OURS/tracing_on
echo 2 >/proc/sys/kernel/kptr_restrict
check "with no symbols it is partial" says 3 kptr_restrict ptsnap snapshot -o /out/third
echo 0 >/proc/sys/kernel/kptr_restrict
check "stop ends it" ptsnap stop --events
check "and leaves no instance" test ! -e $OURS
ptsnap record -e sched_switch
check "so does stop -a" ptsnap stop -a
check "and a second stop says so" says 1 'no events' ptsnap stop --events

check "the module loads, even with cpus=all" load cpus=all
check "and says once that there is no PT" equal "$(dmesg | grep -c 'ptsnap: .*no Intel PT')" 1
check "record says so too" says 1 'has no Intel PT' ptsnap record -- true
check "and starts no events" says 1 'has no Intel PT' ptsnap record -e sched -a
check "so there is nothing to save" says 1 'nothing of yours is recorded' ptsnap snapshot
check "and check" says 1 'FIX +processor' ptsnap check

echo function >/sys/kernel/tracing/current_tracer
echo 'the last mark' >/sys/kernel/tracing/trace_marker
echo c >/proc/sysrq-trigger
