# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# A vmcore whose trace runs through patched, generated and freed code.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --bare --kdump
cd "$DIR" || exit

check "a module's corrupt return is found" equal \
	"$(reported vmcore '(.findings[] | .kind, .function, .expected_function, .actual), .fault.check')" \
	"corrupt-return smash_and_return param_attr_store 0x4141414141414141 registers"
check "the backtrace runs from the corrupt return to the system call" \
	says 0 '^smash_and_return param_attr_store .* vfs_write .*entry_SYSCALL_64$' frames vmcore
check "the report has the oops, the CPU and the task" \
	says 0 "^oops 1 $(cat panicked) patcher .*general protection fault" \
	reported vmcore '.cause.kind, (.streams[0] | .cpu, .task, .comm), .cause.oops'
check "the report has what the other CPU was doing" \
	says 0 '^0 nmi true$' reported vmcore '.streams[1] | .cpu, .stop, (.backtrace | length > 1)'

ptconvert calls vmcore --all --tid "$(cat panicked)" >tree 2>tree.log
ptconvert report vmcore --all --json >whole.json 2>>tree.log

# called PATTERN: how often the task entered such a function.
called()
{
	grep -cE " $1\(\)( \{|;)\$" tree
}

check "a BPF program decodes, by its name" equal "$(called 'bpf_prog_[0-9a-f]+_ptsnap_test')" 1
check "a seccomp filter decodes, though it has no name" \
	within 2 "$(called '0xffffffff[0-9a-f]{8}')" 10
check "a static key is on only between its two flips" \
	equal "$(($(called __set_task_comm) >= 6)) $(called trace_event_raw_event_task_rename)" "1 1"
check "an ftrace trampoline decodes, though it was freed" equal "$(called function_trace_call)" 1
check "--tid leaves out the CPU's other tasks" \
	equal "$(grep '^\[task' tree | sort -u) $(called do_idle)" "[task $(cat panicked): patcher] 0"
# Another CPU can run a site in the microseconds before its patch is recorded.
check "gaps in patched kernel code are rare, and explained" equal \
	"$(reported whole '[.streams[].gaps[].reason] | length < 3 and all(test("code has changed"))')" true
check "patched and generated code leads to no finding" \
	equal "$(reported whole '.findings | length')" 1
