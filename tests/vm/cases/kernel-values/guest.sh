# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Probe some busy functions for all their registers, keep both CPUs at work, and panic.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

cd /sys/kernel/tracing || exit
registers=$(for name in ax bx cx dx si di bp sp r8 r9 r10 r11 r12 r13 r14 r15; do echo "$name=%$name"; done | xargs)
for function in kfree kmem_cache_free try_to_wake_up hrtimer_interrupt update_rq_clock vfs_read vfs_write \
	handle_mm_fault schedule; do
	echo "p:at_$function $function $registers" >>kprobe_events &&
		grep " [tT] $function\$" /proc/kallsyms >>/out/probed
done
echo 8192 >buffer_size_kb
echo 1 >events/kprobes/enable
sync
load cpus=all

for mask in 1 2; do
	taskset $mask sh -c 'while :; do cat /proc/meminfo | wc -l >/tmp/count; done' &
done
sleep 2
echo c >/proc/sysrq-trigger
