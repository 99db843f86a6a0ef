# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# An arm64 or a ppc64le guest, as QEMU dumps it while it runs, and as kdump does after an oops.

# shellcheck source=tests/vmcores.sh
. "$TOP/tests/vmcores.sh"
# shellcheck source=tests/vm/cases/foreign/guests.sh
. "$CASE/guests.sh"

# mmu_sign KERNEL: what its console or its vmcoreinfo must then say.
mmu_sign()
{
	case ${1##*-} in
	radix) echo 'radix-mmu: Mapped' ;;
	hash) echo 'hash-mmu: Initializing' ;;
	*) printf 'NUMBER(TCR_EL1_T1SZ)=0x%x\n' $((64 - ${1##*-})) ;;
	esac
}

# spoil_driver ARCH FILE: make virtblk_done() load from address 0, before it has made a frame.
spoil_driver()
{
	local text start code='\x00\x00\x80\xd2\x00\x00\x40\xf9'

	[ "$1" = arm64 ] || code='\x00\x00\x60\x38\x00\x00\x63\xe8'
	text=$(readelf -SW "$2" | sed -n 's/.*\] \.text  *PROGBITS  *[0-9a-f]* \([0-9a-f]*\).*/\1/p')
	start=$(readelf -sW "$2" | awk '$NF == "virtblk_done" { print $2 }')
	printf '%b' "$code" | dd of="$2" bs=1 seek=$((0x$text + 0x$start + 16)) conv=notrunc status=none
	# That is the end of its signature, which no longer holds.
	truncate -s -1 "$2"
}

cd "$DIR" && "$TOP/tests/install-packages" foreign || exit
cp "$(rig_kernel "$KERNEL")"/disk/*virtio_blk.ko faulty.ko
spoil_driver "${KERNEL%%-*}" faulty.ko
echo text >small
run_foreign_guest "$KERNEL" "$CASE/guest.sh"
[ -e vmcore ] || { tail -n 25 console.log && exit 1; }
symbols=()
if [ -e System.map ]; then
	check "with no variables in kallsyms, the log is read, and System.map is asked for" \
		says 3 'lacks CONFIG_KALLSYMS_ALL.*--kallsyms' ptconvert info vmcore
	symbols=(--kallsyms System.map)
fi

# stacks_in FILE: the functions of the stack traces in a listing, from the kernel or from trace-cmd.
stacks_in()
{
	sed -n 's/^ *=> \([^ +]*\).*/\1/p' "$1" | sed -E 's/.*(kretprobe|rethook).*/a kretprobe/'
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

ptconvert report vmcore "${symbols[@]}" >report.txt
check "the report tells an oops from a panic" grep '^The kernel oopsed on CPU' report.txt
check "it has the faulty function" grep '^Fault: virtblk_done+0x14' report.txt
frames_of vmcore >frames
check "it has the caller that only the link register knows" \
	equal "$(head -n 2 frames | xargs)" 'virtblk_done vring_interrupt'
# If the interrupt came in a function with no frame, the log lacks that one's caller too.
check "it has the callers that the kernel logged, across the interrupt" says 0 '^-<?$' echo \
	"-$(diff <(tail -n +3 frames | uniq) <(logged_frames | grep -vx vring_interrupt | uniq) | grep -o '^[<>]' | tr -d '\n')"
frames_of vmcore --tid "$(<truth/sleeper)" >frames
check "a sleeping task has the callers that /proc gave" \
	same_lines <(sed -n '/^hrtimer_nanosleep$/,$p' frames) \
	<(sed 's/.*\] //; s/+.*//' truth/sleeper.stack | sed -n '/^hrtimer_nanosleep$/,$p')
check_spoilt_tables "$KERNEL" vmcore "${symbols[@]}"
[ "${KEEP-}" ] || rm -f vmcore live.elf live.zlib
