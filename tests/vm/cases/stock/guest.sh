# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# A machine that never had the module.  Fill ftrace's buffers in every way, note
# what the kernel says of them, start the perf in /out/perf-command, and panic.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

cp /out/bpf-program /out/loiter /usr/bin
mkdir /out/truth
bpf-program &

work()
{
	for mask in "$@"; do
		seq 12 | taskset "$mask" xargs -I{} cat /out/lib.sh >/dev/null
	done
}

# marks INSTANCE MASK COUNT TEXT
marks()
{
	taskset "$2" sh -c "for i in \$(seq $3); do echo $4 \$i; done >instances/$1/trace_marker"
}

cd /sys/kernel/tracing || exit
echo 4096 >saved_cmdlines_size
cat /out/top-clock >trace_clock
echo 16 >buffer_size_kb
echo 40 >per_cpu/cpu1/buffer_size_kb
for name in tsc drained idle mono kept; do
	mkdir instances/$name
	echo 64 >instances/$name/buffer_size_kb
done
echo x86-tsc >instances/tsc/trace_clock
echo mono >instances/mono/trace_clock

echo 'p:opened do_sys_openat2 fd=%di:s32' >kprobe_events
if [ -e synthetic_events ]; then
	echo 'left pid_t who' >synthetic_events
	echo 'hist:keys=pid:onmatch(sched.sched_process_exit).left(pid)' \
		>events/sched/sched_process_exit/trigger
	echo 1 >events/synthetic/enable
fi
for event in sched/sched_switch syscalls/sys_enter_openat kprobes 9p/9p_client_req \
	rcu/rcu_utilization; do
	echo 1 >"events/$event/enable"
done
echo v9fs_file_open vfs_open >set_ftrace_filter
echo function >current_tracer
echo 1 >instances/tsc/events/sched/sched_process_exit/enable
work 1
echo 1 >snapshot
work 1 2

marks idle 2 3 'only on one CPU'
marks kept 1 5 'before the snapshot'
echo 1 >instances/kept/snapshot
marks kept 2 5 'after the snapshot'
marks drained 1 300 consumed
dd if=instances/drained/trace_pipe of=/dev/null iflag=fullblock bs=1M count=1 2>/dev/null &
eventually grep -q 'entries-written: 0/' instances/drained/trace
end $!
marks drained 1 5 'after the drain'
if [ -e buffer_subbuf_size_kb ]; then
	mkdir instances/subbuf
	echo 16 >instances/subbuf/buffer_subbuf_size_kb
	echo 64 >instances/subbuf/buffer_size_kb
	marks subbuf 1 3000 'in a large page'
fi
if [ -e /out/wrap-log ]; then
	echo on >/proc/sys/kernel/printk_devkmsg
	for i in $(seq 300); do
		printf '<7>%0*d\n' $((500 + i)) "$i" >/dev/kmsg
	done
fi
for name in mono tsc kept; do
	echo "before the log of $name" >instances/$name/trace_marker
	echo "<3>between the marks of $name" >/dev/kmsg
	echo "after the log of $name" >instances/$name/trace_marker
done

for instance in . instances/*; do
	echo 0 >"$instance/tracing_on"
done
# A reader takes part of a page.
dd if=instances/tsc/trace_pipe of=/dev/null bs=400 count=1 2>/dev/null

# perf must start its tasks first, or they would change the names that ftrace keeps.
# shellcheck disable=SC2046 # a list of words
(cd /scratch && exec $(cat /out/perf-command) loiter ready) >/out/perf.log 2>&1 &
check "perf is recording" eventually test -e /scratch/ready
pidof loiter >/out/truth/loiter

mkdir /scratch/truth
for instance in instances/*; do
	cat "$instance/trace" >"/scratch/truth/${instance#*/}.trace"
done
cat trace >/scratch/truth/top.trace
cat snapshot >/scratch/truth/snapshot.trace
cat instances/kept/snapshot >/scratch/truth/kept_snapshot.trace
cat events/*/*/format >/scratch/truth/formats
cat printk_formats >/scratch/truth/printk_formats
cat /proc/kallsyms >/scratch/truth/kallsyms
cat /sys/kernel/btf/vmlinux >/scratch/truth/btf
cat /proc/cpuinfo >/scratch/truth/cpuinfo
uname -r >/scratch/truth/release
echo '<6>the end of the truth' >/dev/kmsg
dmesg -r -s 1000000 >/scratch/truth/log
cp /scratch/truth/* /out/truth
sync

dump-me
taskset 2 sh -c 'echo $$ >/out/truth/panicked; echo c >/proc/sysrq-trigger'
