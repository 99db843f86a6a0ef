# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Real kdumps of machines that never had the module, against what their kernels
# said just before the panic.

# shellcheck source=tests/vmcores.sh
. "$TOP/tests/vmcores.sh"
# shellcheck source=tests/viewers.sh
. "$TOP/tests/viewers.sh"

latest_oldest_event()
{
	awk '/^oldest event ts/ { print $4 }' truth/top.stats* | sort -n | tail -n 1
}

# The functions of the backtrace that the kernel logged at its panic, from panic()'s caller on.
logged_callers()
{
	sed -n '/log: .* sysrq_handle_crash+/,/log: .*\(interrupt:\|el0t_64_sync+\)/p' shown.all |
		sed -nE 's/^ *log: .* ([^ ]+)\+0x.*/\1/p'
}

# check_other_outputs LABEL ARCHITECTURE
check_other_outputs()
{
	check "$1: info names the architecture" says 0 "^Processor: $2" ptconvert info vmcore
	check "$1: the report has the panic" says 0 '^Fault: sysrq_handle_crash' ptconvert report vmcore
	rm -f vmcore.json
	check "$1: the saved stack has the callers that the kernel logged" \
		same_lines <(frames vmcore | tr ' ' '\n' | tail -n +2) <(logged_callers)
	check "$1: the other CPU is unwound to its root" says 0 'do_idle .* (__secondary_switched|start_secondary_prolog)' \
		reported vmcore '.streams[1].backtrace[].function'
	check "$1: the export to tracefs has the same events" export_is_exact vmcore truth/top.snapshot
	ptconvert export --to perfetto vmcore -o vmcore.pftrace >/dev/null
	check_in_perfetto "$1: Perfetto has every event and line of the log" \
		equal "$([ ! "$PERFETTO" ] || ask_perfetto vmcore.pftrace "select '' || count(*) from slice where category in ('ftrace', 'log')")" \
		"$(grep -cE '\[[0-9]{3}\] +[0-9.]+: ' shown.all)"
	ptconvert extract vmcore -o extract >/dev/null
	check "$1: an extract has the same events" same_lines <(ptconvert show extract | grep -v '\[LOST') shown
	check "$1: an extract has the same report" same_lines <(ptconvert report extract) <(ptconvert report vmcore)
}

for name in 6.1.kdump 6.12.kdump arm64-6.12.elf ppc64le-6.12.kdump; do
	kernel=${name%.*} dump=$SHARED/vmcores/vmcore-$name.xz
	if [ ! -e "$dump" ]; then
		skip "a stock $kernel vmcore" "there is no $dump; set PTSNAP_DATA"
		continue
	fi
	rm -rf truth tracing
	tar -xf "$SHARED/vmcores/vmcore-$kernel.truth.tar.xz"
	xz -dc "$dump" >vmcore
	judge_stock_dump "$kernel" vmcore
	[ "$kernel" = 6.1 ] ||
		check "$kernel: a trace.dat of version 6 holds the same events" same_in_version_6 vmcore
	check "$kernel: show lists the events of the kernel's trace files" listing_is_exact vmcore
	check "$kernel: an instance that was running has its last mark" \
		grep 'hot:.*about-to-panic' listing
	# Its clock is two seconds from the log's, which only our own listing allows for.
	check "$kernel: show puts the panic after the last mark" \
		says 0 'log:.*Kernel panic' sed -n "/hot:.*about-to-panic/,\$p" shown.all
	check "$kernel: the summary says from when all CPUs have their events" \
		grep -F "(top) is complete on all CPUs only from $(latest_oldest_event) on" vmcore.log
	case $kernel in
	arm64-*)
		check_other_outputs "$kernel" aarch64
		check_spoilt_tables "$kernel" vmcore
		;;
	ppc64le-*) check_other_outputs "$kernel" ppc64le ;;
	esac
done
rm -f vmcore
