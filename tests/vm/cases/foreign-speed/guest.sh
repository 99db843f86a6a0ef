# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# On any architecture: one dump, with 64 MB of the function tracer's events.

cd /sys/kernel/tracing || exit
echo 65536 >per_cpu/cpu0/buffer_size_kb
echo function >current_tracer
while grep -q '^overrun: 0' per_cpu/cpu0/stats; do
	taskset 1 dd if=/dev/zero of=/dev/null bs=1 count=20000 2>/dev/null
done
echo 0 >tracing_on
dump-me
