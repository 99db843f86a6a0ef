# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Three dumps, with the function tracer's buffers full: at their default size, of
# 128 MB in all, and of 1 GB.

cd /sys/kernel/tracing || exit

# fill CPU
fill()
{
	while grep -q '^overrun: 0' "per_cpu/cpu$1/stats"; do
		taskset $((1 << $1)) dd if=/dev/zero of=/dev/null bs=1 count=20000 2>/dev/null
	done
}

echo function >current_tracer
echo 1 >events/sched/enable
for kilobytes in 1408 65536 524288; do
	echo $kilobytes >buffer_size_kb
	echo >trace
	echo 1 >tracing_on
	fill 0 &
	fill 1
	wait
	echo 0 >tracing_on
	awk '/^entries:/ { n += $2 } END { print n }' per_cpu/cpu*/stats >>/out/entries
	dump-me
done
