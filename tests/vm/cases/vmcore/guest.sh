# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Fill ftrace's buffers, note what the kernel says of them, and panic with PT on.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

cd /sys/kernel/tracing || exit
mkdir instances/tsc instances/timing
echo 4096 >saved_cmdlines_size
echo x86-tsc >instances/tsc/trace_clock
echo 16 >buffer_size_kb
echo 'p:opened do_sys_openat2 fd=%di:s32' >kprobe_events
for event in sched/sched_switch syscalls/sys_enter_openat kprobes 9p; do
	echo 1 >"events/$event/enable"
done
echo 1 >instances/tsc/events/sched/sched_process_exit/enable

for cpu in 1 2; do
	seq 40 | taskset $cpu xargs -I{} cat /out/lib.sh >/dev/null
	echo "a mark from mask $cpu" >trace_marker
done
echo 0 >tracing_on
echo 0 >instances/tsc/tracing_on
# A reader takes part of a page.
dd if=instances/tsc/trace_pipe of=/dev/null bs=400 count=1 2>/dev/null
cat trace >/out/top.trace
cat instances/tsc/trace >/out/tsc.trace
cat events/sched/sched_switch/format >/out/sched_switch.format

# All code is patched before PT starts.
echo __do_sys_getppid >instances/timing/set_ftrace_filter
echo function >instances/timing/current_tracer
echo 0 >events/enable
echo 1 >tracing_on
ptsnap record --events sched_process_exec
cp /proc/kallsyms /out
insmod /ptsnap.ko cpus=all cpu_pages=128
cp /sys/module/ptsnap/sections/.text /out/module-base

check "a snapshot of the running machine is taken" ptsnap snapshot -o /out/live

# Little runs from here on, so that small buffers hold it all.
taskset -p 2 $$ >/dev/null
echo $$ >/out/panicked
victim syscalls-on-each-cpu 100
echo c >/proc/sysrq-trigger
