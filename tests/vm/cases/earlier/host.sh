# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# What is kept of survived oopses and of a stall, judged by the test module's source and the
# console.  The idle CPU polls, which must not pass for a stall.

# shellcheck disable=SC2016 # the kernel's own syntax
boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --dump elf --vmcoreinfo --reboot --memory 512 \
	--append 'idle=poll memmap=32M$0x10000000' \
	--expect 'BUG: (kernel NULL|unable to|soft lockup)'
cd "$DIR" || exit

check "a healthy machine has no stall" equal "$(reported live1.elf '.earlier[].cause.kind')" "oops oops"
for file in panic.elf last-crash; do
	check "$file: the last crash is the lockup" \
		says 0 '^panic 1 watchdog: BUG: soft lockup' reported $file '.cause | .kind, .cpu, .oops'
	check "$file: the oopses and the stall come before it" \
		equal "$(reported $file '.earlier[] | .cause.kind, .cause.cpu')" "oops 1 oops 0 stall 1"
	check "$file: each oops has its own line of the log" \
		says 0 '^BUG: kernel NULL .*BUG: unable to handle' reported $file '.earlier[].cause.oops'
done
for file in panic.elf last-crash; do
	check "$file: the lockup has the frames that the log has" has_logged_frames $file 'BUG: soft lockup'
	check "$file: the lockup has no finding" equal "$(reported $file .findings)" '[]'
done
check "the frames that are older than its trace are from the saved stack, or else the log" equal \
	"$(reported panic.elf '.streams[0].backtrace[-1].from') $(reported last-crash '.streams[0].backtrace[-1].from')" \
	"stack log"
check "each task has the name that it had after its exec" \
	equal "$(reported panic.elf '(.earlier[], .).streams[0].comm')" "sh sh sh sh"
check "each crash is blamed on its own function" \
	equal "$(reported panic.elf '(.earlier[], .) | .fault.function')" \
	"die_by_oops die_by_pointer die_by_lockup die_by_lockup"
check "an oops has its own task, though the switches were overwritten" \
	equal "$(reported panic.elf '.earlier[0] | .streams[0].task == .cause.tid')" true
check "the lockup's own ring holds only the loop" \
	equal "$(reported panic.elf '[.streams[0].last_calls[].functions[]] | index("before_lockup")')" null
check "the stall's trace has its start, and says so" says 0 '^true .*before_lockup' \
	reported panic.elf '.earlier[2] | .cause.has_start, .streams[0].last_calls[].functions[]'
check "the listing has them all" says 0 'die_by_oops.*before_lockup' \
	eval "ptconvert calls --all --cpu 1 panic.elf 2>/dev/null | grep -E 'die_by_oops|before_' | xargs"

ptconvert extract panic.elf -o extract >/dev/null 2>&1
check "an extract has them too" equal "$(reported extract .earlier)" "$(reported panic.elf .earlier)"
for file in last-crash extract; do
	check "$file: it has the notes of the stop, but not that of its registers" \
		equal "$(readelf -n $file | grep -oE '0x505400(0a|17)' | sort -u)" 0x5054000a
done
