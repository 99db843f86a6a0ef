# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# On arm64 or ppc64le: fill ftrace's buffers, note what the kernel says of them, and oops in an
# interrupt.

# Without the symbol _text, kexec-tools gives the kernel's own segment an address that is no memory.
if ! grep -q ' _text$' /proc/kallsyms; then
	sed -n 's/^\(.*\)0000 T _stext$/\1/p' /proc/kallsyms | while read -r high; do
		printf '%x0000 T _text\n' $((0x$high - 1))
	done | cat - /proc/kallsyms >/tmp/kallsyms
	mount --bind /tmp/kallsyms /proc/kallsyms
fi
kexec -p /out/vmlinuz --initrd=/out/root.cpio \
	--command-line="$(sed 's/crashkernel=[^ ]*//' /proc/cmdline) maxcpus=1 reset_devices" || exit
umount /proc/kallsyms 2>/dev/null

work()
{
	for mask in "$@"; do
		seq 6 | taskset "$mask" xargs -I{} cat /out/small >/dev/null
	done
}

# marks INSTANCE COUNT TEXT
marks()
{
	taskset 1 sh -c "for i in \$(seq $2); do echo $3 \$i; done >instances/$1/trace_marker"
}

cd /sys/kernel/tracing || exit
echo 4096 >saved_cmdlines_size
echo 256 >buffer_size_kb
mkdir instances/second instances/drained instances/stacks instances/mono
grep -ow 'ppc-tb\|mono_raw' trace_clock | tail -n 1 >instances/second/trace_clock
echo mono >instances/mono/trace_clock
echo 'r:opened do_sys_openat2' >kprobe_events
for event in sched/sched_switch syscalls/sys_enter_openat kprobes 9p/9p_client_req \
	rcu/rcu_utilization; do
	echo 1 >"events/$event/enable"
done
echo v9fs_file_open vfs_open >set_ftrace_filter
echo function >current_tracer
echo 1 >instances/second/events/sched/sched_process_exit/enable
echo stacktrace >instances/stacks/events/9p/9p_client_res/trigger
echo 1 >instances/stacks/events/9p/9p_client_res/enable
work 1
echo 1 >snapshot
work 1 2

marks drained 300 consumed
timeout 2 cat instances/drained/trace_pipe >/dev/null
marks drained 5 'after the drain'
if [ -e buffer_subbuf_size_kb ]; then
	mkdir instances/subbuf
	echo $((4 * $(cat buffer_subbuf_size_kb))) >instances/subbuf/buffer_subbuf_size_kb
	marks subbuf 3000 'in a large page'
fi
for name in mono second; do
	echo "before the log of $name" >instances/$name/trace_marker
	echo "<3>between the marks of $name" >/dev/kmsg
	echo "after the log of $name" >instances/$name/trace_marker
done
sleep 1000 &
for instance in . instances/*; do
	echo 0 >"$instance/tracing_on"
done

mkdir /truth
for instance in instances/*; do
	cat "$instance/trace" >"/truth/${instance#*/}.trace"
done
cat trace >/truth/top.trace
cat snapshot >/truth/top.snapshot
cat events/*/*/format >/truth/formats
cat printk_formats >/truth/printk_formats
cat /proc/$!/stack >/truth/sleeper.stack
echo $! >/truth/sleeper
cp -r /truth /out

dump-me
echo 1 >/proc/sys/kernel/panic_on_oops
insmod /out/faulty.ko
sleep 20
