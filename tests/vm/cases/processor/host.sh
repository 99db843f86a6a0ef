# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# What any machine with PT can check and measure.  It needs no perf, and holds however densely
# the processor packs its trace.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --timeout 900
cd "$DIR" || exit
cp "$TOP/build/tests/walk.steps" steps

# is_exact SNAPSHOT [LEAST]
is_exact()
{
	instructions "$1" >"$1.ours" && ends_as_stepped "$1.ours" "${2-}"
}

child_is_exact()
{
	instructions inherited | tail -n "$(wc -l <steps)" >inherited.ours &&
		same_lines inherited.ours steps
}

check "an unwrapped ring decodes to the whole single-step" is_exact unwrapped "$(wc -l <steps)"
check "a wrapped ring decodes to the end of the single-step" is_exact wrapped
check "a ring of one page decodes to the end of the single-step" is_exact one-page
check "a child is traced through its exec" child_is_exact
convert unwrapped
check "trace-cmd finds the open calls" \
	equal "$(open_calls unwrapped.d/trace.dat 0)" "_start give_up crash_here"
check "each thread has a stream" equal "$(reported threads '.streams | length')" 4
check "the trace keeps time" within 1 "$(reported unwrapped '.streams[0].nanoseconds')" 600000000000
check "a second in the kernel keeps the calls before it" \
	grep ' early_call()' <(ptconvert calls --all linger)
check "the packets come in an order that the rig's rules accept" packet_order rules turns

# sends PROBE PACKETS: that is how the unit traces the probe.  If not, this says how it does.
sends()
{
	packet_order spans "$1" | tee /dev/stderr | grep -xF "$2"
}

check "the return stack is popped by a retpoline's return" sends retpoline 'tip tnt(!)'
check "the return stack is not searched after a longjmp" sends longjmp 'tip tip tip'
if sends deferred 'tnt(..) tip' >/dev/null 2>&1; then
	echo "# TIPs are deferred"
else
	check "TIPs are not deferred" sends deferred 'tnt(.) tip tnt(.)'
fi

packet_order describe turns | sed 's/^/# /'
for name in gzip awk; do
	echo "# 256 KiB hold $(reported $name '.streams[0] | (.nanoseconds / 10000 | round / 100), "ms and", .instructions') instructions of $name"
done
awk '{ printf "# Recorded, %s takes %.2f times as long\n", $1, $3 / $2 }' times
