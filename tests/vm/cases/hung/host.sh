# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Hung tasks and the kernel's mutexes, judged by the test module's source and the console.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --bare "${QUICK_KERNEL[@]}" --dump elf --vmcoreinfo \
	--memory 256 --expect 'INFO: task'
cd "$DIR" || exit

hung=$(sed -n 's/.*INFO: task sh:\([0-9]*\) blocked for.*/\1/p' console.log | tail -n 1)
check "the report is about the task that the log names, and not khungtaskd" \
	equal "$(reported panic.elf '.streams[0] | .task, .comm, .asleep')" "$hung sh true"
check "its backtrace is the one in the log" has_logged_frames panic.elf "INFO: task sh:$hung blocked for"
check "--tid gives the same" has_logged_frames panic.elf "INFO: task sh:$hung blocked for" --tid "$hung"
check "the CPU that panicked is among the others" says 0 '^  cpu. \(khungtaskd\): ' ptconvert report panic.elf
check "--tid unwinds a task that no trace shows" \
	says 0 '#[0-9]+ .* kthreadd$' ptconvert report panic.elf --tid 2

check "with no crash, it is about a task that the log names and that still hangs" \
	equal "$(reported live1.elf '.streams[0].task')" "$(<busy.pid)"
check "it is not about one that has since gone on" equal "$(reported live2.elf .cause.hung)" null
check "a mutex that is only busy is no finding" equal "$(reported live1.elf .findings)" '[]'
check "a leaked mutex has the function that leaked it, and its waiter" equal \
	"$(reported live2.elf '.findings[] | .kind, .function, (.waits[] | .tid, .function, .name)')" \
	"leaked-lock die_by_leak $(<wait.pid) wait_for_table table_lock"
check "a waiter that got the leaker's task_struct is not taken for the owner" equal \
	"$(reported live3.elf '.findings[] | .kind, .function, .waits[].tid')" "leaked-lock die_by_leak $(<heir.pid)"
check "a deadlock has who waits for what, and for whom" equal "$(reported panic.elf '.findings[] |
	select(.kind == "deadlock").waits | sort_by(.function)[] | .tid, .function, .name, .owner')" \
	"$(<order.pid) die_by_order queue_lock $(<reverse.pid) $(<reverse.pid) die_by_reverse state_lock $(<order.pid)"

# Nothing stops the trace for a hypervisor's dump, so its end is uncertain.
check "a running CPU has a whole backtrace" says 0 '(^| )write_port .*vfs_write .*entry_SYSCALL_64' \
	reported live2.elf '.streams[].backtrace[].function'

ptconvert extract panic.elf -o extract >/dev/null 2>&1
check "an extract gives the same report" \
	equal "$(reported extract '.signature, .findings, .streams')" \
	"$(reported panic.elf '.signature, .findings, .streams')"
