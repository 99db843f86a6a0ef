# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Traces as processors write them.  libipt cannot follow their returns, so the judge is a
# single-step.

STEPS=$TOP/build/tests/walk.steps

# record NAME CPU-FLAGS [RUN-OPTION...]: leaves us in its directory.
record()
{
	mkdir "$DIR/$1" && cd "$DIR/$1" || exit
	[ "$1" = deferred ] || touch only-walk
	boot . "$CASE/guest.sh" --kernel "$KERNEL" "${QUICK_KERNEL[@]}" \
		--cpu "x-pt-harsh=on,$2" "${@:3}"
}

# has_packets CORE NAME...: its trace has those packets in a row, apart from padding.
has_packets()
{
	ptconvert packets "$1" --all | awk '$2 != "pad" { printf "%s ", $2 }' | grep -qF " ${*:2} "
}

record deferred x-pt-defer-tips=on
check "the harsh unit sends the TSC after the FUP in a PSB+" \
	has_packets walk.core psb mode.tsx mode.exec fup tsc tma cbr psbend
check "retpolines and deferred TIPs decode to the whole single-step" \
	same_lines <(instructions walk.core) "$STEPS"
instructions wrapped.core >wrapped.ours
check "a wrapped ring with deferred TIPs decodes to the end of the single-step" \
	ends_as_stepped wrapped.ours 10000
check "the unit sends CYC packets when asked" has_packets cyc.core cyc mtc
check "a trace with CYC packets decodes to the whole single-step" \
	same_lines <(instructions cyc.core) "$STEPS"

early_calls()
{
	ptconvert calls "$1" --all 2>/dev/null | grep -c ' early_call()'
}

check "a second in the kernel keeps the calls before it" equal "$(early_calls linger.core)" 1
check "a second in the kernel keeps the calls before it, under perf record --detached" \
	equal "$(early_calls linger-by-perf.core)" 1
check "a second in the kernel overwrites those calls with perf's usual mtc_period=3" \
	equal "$(reported linger-period-3.core .fault.function) $(early_calls linger-period-3.core)" "main 0"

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

# Each run of instructions between two gaps is a run of the single-step, and they are in order.
is_stepped_but_for_gaps()
{
	python3 -c 'import re, sys
steps = "\n" + open(sys.argv[1]).read()
runs = re.split(r"\[gap.*\n", sys.stdin.read())
at = 0
for run in runs:
    at = steps.index("\n" + run, at) + len(run)
print(len(runs), "runs hold", sum(map(len, runs)) * 100 // len(steps), "%")
assert len(runs) > 10 and sum(map(len, runs)) > len(steps) * 0.9' "$STEPS" < <(instructions "$1")
}

# Bit 0 alone offers ToPA tables of one entry, as Broadwell does.
record lossy x-pt-long-tnt=on,x-pt-overflow=5000,x-pt-output-caps=1 --bare
check "the unit sends long TNTs and overflows when asked" has_packets walk.core tnt.64 ovf fup
check "long TNTs and overflows, in a one-entry ToPA, decode to the single-step but for gaps" \
	is_stepped_but_for_gaps walk.core
