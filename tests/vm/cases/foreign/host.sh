# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# An arm64 or a ppc64le guest, as QEMU dumps it while it runs, and as kdump does after an oops.

# shellcheck source=tests/vmcores.sh
. "$TOP/tests/vmcores.sh"
# shellcheck source=tests/vm/lib/monitor.sh
. "$TOP/tests/vm/lib/monitor.sh"
# shellcheck source=tests/vm/cases/foreign/machine.sh
. "$CASE/machine.sh"

cd "$DIR" || exit
"$TOP/tests/install-packages" foreign || exit
check "the guest leaves three dumps" run_foreign_guest "$KERNEL" "$CASE/guest.sh"
[ -e vmcore ] || exit
symbols=()
if [ -e System.map ]; then
	check "with no variables in kallsyms, the log is read, and System.map is asked for" \
		says 3 'lacks CONFIG_KALLSYMS_ALL.*--kallsyms' ptconvert info vmcore
	symbols=(--kallsyms System.map)
fi

# stacks_in FILE: the functions of the stack traces in a listing, from the kernel or from trace-cmd.
stacks_in()
{
	sed -n 's/^ *=> \([^ +]*\).*/\1/p' "$1"
}

# frames_of FILE [OPTION...]
frames_of()
{
	ptconvert report --json "$@" "${symbols[@]}" | jq -r '.streams[0].backtrace[].function'
}

# The callers that the console is sure of, after the oops.
logged_frames()
{
	tr -d '\r' <console.log | sed -nE '/Call [Tt]race:/,/Code:|Instruction dump:/p' |
		grep -vE 'unreliable|interrupt:|LR \[' |
		sed -nE 's/.* ([^ ]+)\+0x[0-9a-f]+\/0x.*/\1/p' | grep -vx virtblk_done
}

is_between_its_marks()
{
	equal "$(grep -oE "(before|between|after) the (log|marks) of $1" shown.all | cut -d' ' -f1 | xargs)" \
		'before between after'
}

check "the guest translates addresses as its name says" grep -aF "$(mmu_sign "$KERNEL")" console.log vmcore
for dump in live.elf live.zlib vmcore; do
	judge_stock_dump "$dump" "$dump" "${symbols[@]}"
done
check "stack traces have the kernel's names" \
	same_lines <(stacks_in listing) <(stacks_in truth/stacks.trace)
check "show lists the events of the kernel's trace files" listing_is_exact vmcore "${symbols[@]}"
for name in mono second; do
	check "the instance $name and the log are on one timeline" is_between_its_marks $name
done

ptconvert report vmcore "${symbols[@]}" >report
check "the report tells an oops from a panic" grep '^The kernel oopsed on CPU' report
check "it has the faulty function" grep '^Fault: virtblk_done+0x14' report
frames_of vmcore >frames
check "it has the caller that only the link register knows" \
	equal "$(head -n 2 frames | xargs)" 'virtblk_done vring_interrupt'
check "it has the callers that the kernel logged, across the interrupt" \
	same_lines <(tail -n +3 frames | uniq) <(logged_frames | grep -vx vring_interrupt | uniq)
frames_of vmcore --tid "$(<truth/sleeper)" >frames
check "a sleeping task has the callers that /proc gave" \
	same_lines <(sed -n '/^hrtimer_nanosleep$/,$p' frames) \
	<(sed 's/.*\] //; s/+.*//' truth/sleeper.stack | sed -n '/^hrtimer_nanosleep$/,$p')
[ "${KEEP-}" ] || rm -f vmcore live.elf live.zlib
