# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The races, in the directory that has the cores of guest.sh.

# shellcheck source=tests/timing.sh
. "$TOP/tests/timing.sh"

convert short
eu-readelf -n short | grep -E '^ +[0-9a-f]+-[0-9a-f]+ .* /(usr|lib)' >mappings
libipt="count-blocks $(the_stream short.d) <mappings"
echo "# the traces have $(reported short '.streams[0].bytes') and $(reported long '.streams[0].bytes') bytes"
check "libipt counts as many instructions as we do" \
	equal "$(eval "$libipt")" "$(ptconvert insns short --count)"

race "insns --count, libipt's block decoder" "ptconvert insns short --count" "$libipt"
check "counting is 1.7 times as fast as libipt" at_least 170
race "the same with -j 1" "ptconvert insns short --count -j 1" "$libipt"
for command in report insns; do
	race "$command, libipt's block decoder" "ptconvert $command short" "$libipt" 11
	check "$command is 15 times as fast as one full decode" at_least 1500
	race "$command of the long trace, the short" "ptconvert $command long" "ptconvert $command short" 11
	check "$command is hardly slower on ten times the trace" at_least 67
done

perf=$(rig_perf)/perf
ptconvert export --to perf short -o perf.data >/dev/null
race "calls --all, perf script --call-trace" "ptconvert calls short --all" \
	"$perf script -i perf.data --call-trace" 3
check "calls is 3 times as fast as perf" at_least 300
race "insns --all, perf script --itrace=i0ns" "ptconvert insns short --all" \
	"$perf script -i perf.data --itrace=i0ns -F ip" 1
check "insns is 10 times as fast as perf" at_least 1000

check "the sparse core has 17 GB" within 17000000000 "$(stat -c %s sparse)" 18000000000
for command in '-o out' report; do
	scales few many "$command" 10
	scales dense sparse "$command" 10
done
scales short long 'insns --count' 10
rm -r out sparse
