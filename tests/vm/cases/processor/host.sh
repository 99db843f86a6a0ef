# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The part of vm/cores that any machine can run: it needs no perf, and holds
# however densely the processor packs its trace.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL"
cd "$DIR" || exit
cp "$TOP/build/tests/walk.steps" steps

# is_exact CORE [LEAST]: for libipt alone, and for us.
is_exact()
{
	converts_whole "$1" && plain-libipt "$(the_stream "$1.d")" walk >"$1.libipt" &&
		instructions "$1" >"$1.ours" &&
		ends_as_stepped "$1.libipt" "${2-}" && same_lines "$1.ours" "$1.libipt"
}

child_is_exact()
{
	instructions inherited | tail -n "$(wc -l <steps)" >inherited.ours &&
		same_lines inherited.ours steps
}

check "an unwrapped ring decodes to the whole single-step" is_exact unwrapped "$(wc -l <steps)"
check "a wrapped ring decodes to the end of the single-step" is_exact wrapped
check "a ring of one page decodes to the end of the single-step" is_exact one-page
check "a shell's child is traced through its exec" child_is_exact
check "trace-cmd finds the open calls" \
	equal "$(open_calls unwrapped.d/trace.dat 0)" "_start give_up crash_here"
check "each thread has a stream, and the fault is where the registers say" \
	equal "$(reported threads '(.streams | length), .fault.function, .fault.check')" "4 crash_here registers"
check "the trace keeps time" within 1 "$(reported unwrapped '.streams[0].nanoseconds')" 600000000000
