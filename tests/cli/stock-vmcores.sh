# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Real kdumps of machines that never had the module, against what their kernels
# said just before the panic.

# shellcheck source=tests/vmcores.sh
. "$TOP/tests/vmcores.sh"

latest_oldest_event()
{
	awk '/^oldest event ts/ { print $4 }' truth/top.stats* | sort -n | tail -n 1
}

for kernel in 6.1 6.12; do
	dump=$SHARED/vmcores/vmcore-$kernel
	if [ ! -e "$dump.kdump.xz" ]; then
		skip "a stock $kernel vmcore" "there is no $dump.kdump.xz; set PTSNAP_DATA"
		continue
	fi
	rm -rf truth tracing
	tar -xf "$dump.truth.tar.xz"
	xz -dc "$dump.kdump.xz" >vmcore
	check "$kernel: the vmcore converts whole" converts_whole vmcore
	trace-cmd report -t -i vmcore.d/trace.dat >listing

	check "$kernel: the top buffer equals its trace file" same_events listing '' truth/top.trace
	check "$kernel: the top buffer's snapshot equals its file" \
		same_events listing snapshot truth/top.snapshot
	TICKS=1 check "$kernel: a partly read instance equals its trace file" \
		same_events listing second truth/second.trace
	check "$kernel: a drained instance equals its trace file" \
		same_events listing drained truth/drained.trace
	[ $kernel = 6.1 ] ||
		check "$kernel: an instance of 16 KiB pages equals its trace file" \
			same_events listing subbuf truth/subbuf.trace
	check "$kernel: an instance that was running has its last mark" \
		grep 'hot:.*about-to-panic' listing
	# Its clock is two seconds from the log's, which only our own listing allows for.
	check "$kernel: show puts the panic after the last mark" \
		says 0 'log:.*Kernel panic' sed -n "/hot:.*about-to-panic/,\$p" <(ptconvert show vmcore)
	check "$kernel: the event formats equal tracefs's" formats_are_exact vmcore.d/trace.dat
	check "$kernel: the printk formats equal tracefs's" strings_are_exact vmcore.d/trace.dat
	check "$kernel: the summary says from when all CPUs have their events" \
		grep -F "(top) is complete on all CPUs only from $(latest_oldest_event) on" vmcore.log
	check "$kernel: KernelShark loads the trace.dat" kshark_agrees vmcore.d/trace.dat
done
if [ -e vmcore ]; then
	check "a trace.dat of version 6 holds the same events, 16 KiB pages too" \
		same_in_version_6 vmcore
	check "show lists the events of the kernel's trace files" listing_is_exact vmcore
fi
rm -f vmcore
