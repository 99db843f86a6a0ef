# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The races, in the directory that has the cores of guest.sh.

# shellcheck source=tests/timing.sh
. "$TOP/tests/timing.sh"

# races_libipt CORE HUNDREDTHS: counting on one thread.  Sets $libipt to the peer's command.
races_libipt()
{
	local ours

	convert "$1"
	eu-readelf -n "$1" | grep -E '^ +[0-9a-f]+-[0-9a-f]+ .* /(usr|lib)' >"$1.mappings"
	libipt="count-blocks $(the_stream "$1.d") <$1.mappings"
	ours=$(ptconvert insns "$1" --count)
	echo "# $1 has $(reported "$1" '.streams[0].bytes') bytes of trace, and $ours instructions"
	# libipt is not given the vDSO, and skips to the next PSB there.
	check "libipt counts as many instructions of $1 as we do, to a thousandth" \
		within $((ours * 999 / 1000)) "$(eval "$libipt")" "$ours"
	CLOCK=cpu_microseconds race "insns $1 --count -j 1, libipt, CPU time" \
		"ptconvert insns $1 --count -j 1" "$libipt" 11
	check "counting $1 on one thread is $(($2 / 100)) times as fast as libipt" at_least "$2"
}

# cold WHO FIELD: the median of several runs.  The fields are the count and the time.
cold()
{
	# shellcheck disable=SC2046 # a list of numbers
	median $(for _ in $(seq 11); do count-cold "$1" kernel 2>/dev/null | cut -d' ' -f"$2"; done)
}

ours=$(cold ours 1)
check "libipt counts as many instructions of the kernel as we do, to a twentieth" \
	within $((ours * 95 / 100)) "$(cold libipt 1)" $((ours * 105 / 100))
compare "a cold 256 KiB of the kernel, libipt" "$(cold ours 2)" "$(cold libipt 2)"
check "counting a cold trace of the kernel is twice as fast as libipt" at_least 200

races_libipt compiling 800
races_libipt short 2000
race "insns --count on all cores, libipt" "ptconvert insns short --count" "$libipt"
race "insns, libipt's block decoder" "ptconvert insns short" "$libipt" 11
check "insns is 15 times as fast as one full decode" at_least 1500
race "insns of the long trace, the short" "ptconvert insns long" "ptconvert insns short" 11
check "insns is hardly slower on ten times the trace" at_least 67

perf=$(rig_perf)/perf
ptconvert export --to perf short -o perf.data >/dev/null
race "calls --all, perf script --call-trace" "ptconvert calls short --all" \
	"$perf script -i perf.data --call-trace" 3
check "calls is 10 times as fast as perf" at_least 1000
race "insns --all, perf script --itrace=i0ns" "ptconvert insns short --all" \
	"$perf script -i perf.data --itrace=i0ns -F ip" 1
check "insns is 10 times as fast as perf" at_least 1000

for command in 'calls long --all' 'calls compiling --all' 'long --all -o out'; do
	race "$command, the same with -j 1" "ptconvert $command" "ptconvert $command -j 1" 3
	[ "$(nproc)" = 1 ] || check "$command gains from a second core" at_least 130
done
check "calls prints the same with any number of threads" \
	equal "$(ptconvert calls compiling --all | cksum)" "$(ptconvert calls compiling --all -j 1 | cksum)"
# With other build-ids no code is found, so the search for 100 calls goes through all the trace.
ptconvert info short --build-ids | python3 -c '
import sys
data = open("perf.data", "rb").read()
for line in sys.stdin:
    known = bytes.fromhex(line.split()[0])
    data = data.replace(known, known[::-1])
open("unknown.data", "wb").write(data)'
race "with no code: the last 100 calls, all of them" "ptconvert calls unknown.data" \
	"ptconvert calls unknown.data --all" 11
check "the last 100 calls cost no more than all of them" at_least 90
for command in 'insns compiling --count' 'calls compiling --all'; do
	peak "$command" "ptconvert $command"
done

check "the sparse core has 17 GB" within 17000000000 "$(stat -c %s sparse)" 18000000000
for command in '-o out' report; do
	scales few many "$command" 10
	scales dense sparse "$command" 10
done
scales short long 'insns --count' 10
scales short long report 10
rm -r out sparse
