# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# An oops in a module, recorded by "ptsnap record -a", with ftrace idle.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --kdump
cd "$DIR" || exit

check "the vmcore converts whole" converts_whole vmcore
check "the report calls the crash an oops" grep 'The kernel oopsed on CPU 1' vmcore.log
check "the trace runs from the module's function to the fault, and stops there" \
	says 0 'write_to_nowhere asm_exc_page_fault .*oops_enter ' open_calls vmcore.d/trace.dat 1
check "the default keeps a bounded number of calls" \
	within 10000 "$(entered vmcore.d/trace.dat 1 | wc -l)" 10064
check "trace.dat says how many calls were kept" \
	says 0 'note: +cpu1: kept its last 10000 calls' trace-cmd report -i vmcore.d/trace.dat
check "KernelShark loads the trace.dat, though the top buffer is empty" \
	kshark_agrees vmcore.d/trace.dat
check "the output is as private as the dump" equal "$(stat -c %a vmcore.d vmcore.d/* | xargs)" \
	"700 600 600 600"
