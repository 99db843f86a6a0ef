# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# What processors may do to a trace, and what time in the kernel costs it.

STEPS=$TOP/build/tests/walk.steps

# record NAME CPU-FLAGS [RUN-OPTION...]: leaves us in its directory.
record()
{
	mkdir "$DIR/$1" && cd "$DIR/$1" || exit
	[ "$1" = deferred ] || touch only-walk
	boot . "$CASE/guest.sh" --kernel "$KERNEL" "${QUICK_KERNEL[@]}" --cpu "$2" "${@:3}"
}

# has_packets CORE NAME...: its trace has those packets in a row, apart from padding.
has_packets()
{
	ptconvert packets "$1" --all | awk '$2 != "pad" { printf "%s ", $2 }' | grep -qF " ${*:2} "
}

record deferred x-pt-defer-tips=on,x-pt-vmcs=on
for file in walk.core cyc.core turns.core linger.data; do
	check "the unit orders its packets as processors do ($file)" packet_order rules $file
done
check "retpolines and deferred TIPs decode to the whole single-step" \
	same_lines <(instructions walk.core) "$STEPS"
instructions wrapped.core >wrapped.ours
check "a wrapped ring with deferred TIPs decodes to the end of the single-step" \
	ends_as_stepped wrapped.ours 10000
check "the unit sends CYC packets when asked" has_packets cyc.core cyc mtc
check "a trace with CYC packets decodes to the whole single-step" \
	same_lines <(instructions cyc.core) "$STEPS"

# vmcs_packets FILE: how often its bytes have the address of the unit's VMCS.
vmcs_packets()
{
	LC_ALL=C grep -oaP '\x21\x43\x65\x07\x00' "$1" | wc -l
}

check "the unit sends VMCS packets when asked" within 1 "$(vmcs_packets linger.data)" 100000
check "a core has no VMCS packet" equal "$(vmcs_packets walk.core) $(vmcs_packets wrapped.core)" "0 0"

# keeps_both_sides CORE: the calls before and after the system call, which lie a second apart.
keeps_both_sides()
{
	ptconvert calls "$1" --all >"$1.calls" &&
		within 900 "$(awk '/ early_call\(/ { at = $1 } / late_call\(/ { printf "%d", 1000 * ($1 - at) }' \
			"$1.calls")" 30000
}

# has_call CORE NAME
has_call()
{
	ptconvert calls "$1" --all 2>/dev/null | grep -c " $2()"
}

check "under perf alone, a second in the kernel writes more MTCs than 64 KiB hold" \
	within 32768 "$(ptconvert packets linger.data --all | grep -cw mtc)" 10000000
check "a second in the kernel keeps the calls before it, in 64 KiB" keeps_both_sides linger.core
check "a second in the kernel keeps the calls before it, under perf record --detached" \
	keeps_both_sides linger-by-perf.core
check "the segfault message on a slow console keeps the calls before it" \
	equal "$(has_call slow.core main)" 1
check "that message overwrites them with perf's usual mtc_period=3" \
	equal "$(has_call slow-period-3.core main)" 0

# The thread of each call of take_turn(), in the order of PT's times.
turns_by_time()
{
	local tid

	for tid in $(reported turns.core '.streams[].tid'); do
		ptconvert calls turns.core --all --tid "$tid" | awk -v tid="$tid" '/ take_turn\(/ { print $1, tid }'
	done | sort -n | cut -d' ' -f2
}

check "the times of two threads that take turns give the true order" \
	equal "$(turns_by_time | uniq -c | awk '{ print $1 }' | uniq -c | xargs)" "100 1"

# Bit 0 alone offers ToPA tables of one entry, as Broadwell does.
record lossy x-pt-long-tnt=on,x-pt-overflow=5000,x-pt-output-caps=1 --bare
check "the unit orders its packets as processors do, with overflows" packet_order rules walk.core
check "the unit sends long TNTs and overflows when asked" has_packets walk.core tnt.64 ovf fup
check "long TNTs and overflows, in a one-entry ToPA, decode to the single-step but for gaps" \
	stepped_but_for_gaps <(instructions walk.core) 90 10
if [ "$KERNEL" = debug ]; then
	check "a one-entry ToPA gets the largest buffer for which a block is free" \
		within 28000 "$(ptconvert info --json fragmented.core | jq '.streams[0].bytes')" 32768
fi
