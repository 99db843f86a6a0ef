# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# From a recording of the whole machine, a core gets its own flow and nothing else.

# shellcheck source=tests/vm/cases/deaths/cells.sh
. "$TOP/tests/vm/cases/deaths/cells.sh"

# count_bytes PATTERN FILE
count_bytes()
{
	LC_ALL=C grep -oaP "$1" "$2" | wc -l
}

# kernel_addresses FILE: how many of the kernel's addresses in the CPU's trace it has, as a packet would.
kernel_addresses()
{
	[ -e addresses ] || ptconvert packets --all cpu 2>/dev/null | grep -oE 'ffff[0-9a-f]{12}$' | sort -u >addresses
	python3 -c 'import sys
data = open(sys.argv[1], "rb").read()
print(sum(int(line, 16).to_bytes(8, "little")[:6] in data for line in open("addresses")))' "$1"
}

# The addresses of the bystander's pages, of the unit's VMCS, and of the kernel's code.
foreign_bytes()
{
	echo "$(count_bytes '\x00\x00(\xde\xc0\x57\x7e|\xa7\xb0\xad\x1b)' "$1")" \
		"$(count_bytes '\x21\x43\x65\x07\x00' "$1")" "$(kernel_addresses "$1")"
}

# has_only_its_own CORE: by its bytes, and by libipt's reading of its packets.
has_only_its_own()
{
	ptconvert packets --all "$1" >"$1.packets" 2>/dev/null
	equal "$(foreign_bytes "$1")" "0 0 0" && grep -cw tip.pge "$1.packets" &&
		! grep -m 5 -E ' (pip|vmcs|cyc) |(tip|fup).* ffff[0-9a-f?]{12}$' "$1.packets"
}

# is_the_end_but_for_gaps CORE PERCENT GAPS [STEPS]
is_the_end_but_for_gaps()
{
	stepped_but_for_gaps <(instructions "$1") "${@:2}" &&
		equal "$(reported "$1" .fault.function)" crash_here
}

# by_perf CORE: its instructions and gaps, as perf decodes them.
by_perf()
{
	HOME=$PWD ptconvert export --to perf "$1" -o "$1.perf" >/dev/null 2>&1
	HOME=$PWD perf script -f -i "$1.perf" --itrace=i0nse -F ip | awk '{ print /error/ ? "[gap]" : $1 }'
}

judge()
{
	check "$1: the walk was moved between the CPUs" within 10 "$(<moves)" 1000000
	check "$1: a CPU's trace has the bytes that a core must not" \
		says 0 '^[1-9][0-9]+ [1-9][0-9]+ [1-9][0-9]+$' foreign_bytes cpu
	for name in alone 32-bit crowded; do
		check "$1: a core has no byte of a bystander's trace or the kernel's ($name)" \
			has_only_its_own $name.core
	done
}

mkdir "$DIR/deferred" && cd "$DIR/deferred" || exit
touch in-cut
boot . "$CASE/guest.sh" --kernel "$KERNEL" --bare --cpu x-pt-defer-tips=on,x-pt-vmcs=on \
	--dump elf --vmcoreinfo --memory 512 "${QUICK_KERNEL[@]}" --expect 'WARNING: .*ptsnap_in_cut'
judge "deferred TIPs"
check "a core's trace is the end of the single-step" is_the_end_but_for_gaps alone.core 90 0
check "so it is among bystanders, but for gaps" is_the_end_but_for_gaps crowded.core 30 0
# A software interrupt is traced as an interrupt before its INT, which no decoder then lists.
single-step ./walk32 | grep -vx "$(objdump -d walk32 | awk '/\tint / { print substr($1, 1, length($1) - 1) }')" >walk32.steps
check "so is a 32-bit program's" is_the_end_but_for_gaps 32-bit.core 90 0 walk32.steps
check "perf decodes the same" stepped_but_for_gaps <(by_perf alone.core) 90 0

convert nmi
check "a trace that an NMI stopped inside a cut stays stopped" \
	within 1 "$(bytes_after pts_cut symbols "$(the_stream nmi.d)")" 512
check "cores have their trace after that" \
	equal "$(reported after-nmi.core '.fault.function, .fault.check')" "crash_here registers"
check "a panic inside a cut is named" says 0 'die_in_cut' frames panic.elf
check "the trace of that CPU has a known end, at the cut" \
	equal "$(reported panic.elf '.streams[0] | .cpu, .stop') $(ptconvert calls panic.elf --last 1 2>/dev/null |
		awk 'END { print $2 }')" '1 probe pts_cut()'

mkdir "$DIR/lossy" && cd "$DIR/lossy" || exit
boot . "$CASE/guest.sh" --kernel "$KERNEL" --bare "${QUICK_KERNEL[@]}" --append pti=on \
	--cpu x-pt-defer-tips=on,x-pt-long-tnt=on,x-pt-overflow=50000,x-pt-vmcs=on,x-pt-output-caps=3
judge "overflows"
for name in alone crowded; do
	check "with overflows, a core's trace is the single-step but for gaps ($name)" \
		is_the_end_but_for_gaps $name.core 30 2
done
