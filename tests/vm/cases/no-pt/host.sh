# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# With no PT, a vmcore still has our note, and ftrace stopped at the panic.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --kdump --no-pt
cd "$DIR" || exit

check "readelf shows the PTSNAP note" says 0 PTSNAP readelf -n vmcore
check "the vmcore converts whole" converts_whole vmcore
check "to trace.dat alone" equal "$(ls vmcore.d)" trace.dat
trace-cmd report -i vmcore.d/trace.dat >listing
check "it has the last mark" grep 'the last mark' listing
check "the function tracer reaches the panic" grep -E 'function: +sysrq_handle_crash' listing
check "and stops there, before the way into kdump" \
	equal "$(grep -cE 'function: +(__crash_kexec|dump_stack|crash_save)' listing)" 0
