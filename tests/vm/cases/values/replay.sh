# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# ptconvert gdb beside gdb alone: on a core, and under gdb's own "record full".

# wall_time COMMAND...: in milliseconds, the least of five runs.
wall_time()
{
	local TIMEFORMAT=%3R

	for _ in 1 2 3 4 5; do
		{ time "$@" >/dev/null 2>&1; } 2>&1
	done | awk '{ print int(1000 * $1) }' | sort -n | head -n 1
}

ours=$(wall_time ptconvert gdb causes-null_result.core -- -nx -batch)
theirs=$(wall_time gdb -nx -batch causes causes-null_result.core)
echo "# The first prompt: $ours ms against $theirs ms"
check "the first prompt takes at most three times gdb's own" within 0 "$ours" $((3 * theirs))

cat >timed.py <<'END'
import time
def timed(name, command):
    began = time.perf_counter()
    gdb.execute(command, to_string=True)
    print("#", name, "%.1f ms" % (1000 * (time.perf_counter() - began)))
END

# Both go back over the same 120,000 instructions.  gdb can record neither AVX nor XSAVEC.
export GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512VL,-AVX512F,-AVX2,-AVX,-AVX_Fast_Unaligned_Load LD_BIND_NOW=1
"$TOP/build/tests/judge/step-to-core" long ./causes-objects unset_variable
{
	gdb -nx -batch -x timed.py -ex 'break name_from_environment' -ex 'run unset_variable' -ex 'record full' -ex continue \
		-ex 'python timed("record full: reverse-continue", "reverse-continue")' causes-objects
	ptconvert gdb long.core -- -nx -batch -x timed.py -ex 'break name_from_environment' \
		-ex 'python timed("ptconvert gdb: reverse-continue", "reverse-continue")' -ex 'python timed("and a step", "step")'
} 2>&1 | grep '^# ' | tee moves
check "reverse-continue is 50 times as fast as under record full, near the crash" within 50 \
	"$(awk '/reverse-continue/ { time[++count] = $(NF - 1) } END { print int(time[1] / time[2]) }' moves)" 1000000
