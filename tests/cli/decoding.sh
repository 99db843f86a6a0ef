# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The listings of a real core, whole and damaged, against libipt and objdump.

xz -dc "$TOP/tests/samples/v1/core.xz" >core
xz -dc "$TOP/tests/samples/v1/walk.xz" >walk
convert core --all
stream=$(the_stream core.d)
plain-libipt "$stream" walk >steps

check "insns --all equals libipt's instructions" same_lines <(instructions core) steps
check "insns --count equals libipt's number of instructions" \
	equal "$(ptconvert insns core --count)" "$(wc -l <steps)"
for count in 1 100 20000; do
	check "insns --last $count equals the end of libipt's instructions" \
		same_lines <(ptconvert insns core --last $count | sed 's/^0*//; s/ .*//') <(tail -n $count steps)
done
check "insns lists the last 100 by default" \
	same_lines <(ptconvert insns core) <(ptconvert insns core --last 100)
check "a line of insns has the symbol and the instruction" \
	says 0 "^0*$(objdump -d walk | sed -n 's/^ *\([0-9a-f]*\):.*call.*<crash_here>/\1/p')  give_up +call 0x401111\$" \
	ptconvert insns core
check "calls --all equals the graph that trace-cmd reads" same_lines \
	<(ptconvert calls core --all | sed -n 's/.* \([a-z_]*\)()\( {\|;\)$/\1/p') <(entered core.d/trace.dat)
check "calls --count equals the number of calls in trace.dat" \
	equal "$(ptconvert calls core --count)" "$(entered core.d/trace.dat | wc -l)"

# The nanoseconds from the first line of its input to the last.
span()
{
	grep -oE '[0-9]+\.[0-9]{9}' | tr -d . | awk 'NR == 1 { first = $1 } END { printf "%.0f\n", $1 - first }'
}

check "calls and trace.dat span the same time" within -1 \
	$(($(ptconvert calls core --all | span) - $(trace-cmd report -t -i core.d/trace.dat | span))) 1
check "a thread that is not there is refused" says 1 'core: it has no trace of thread 7' ptconvert calls core --tid 7
for line in 'calls core --tid 1 --cpu 1' 'report core --last 1' 'info core --json --build-ids' report; do
	# shellcheck disable=SC2086 # a list of words
	check "bad usage: ptconvert $line" says 2 "see 'ptconvert --help'" ptconvert $line
done
cp core report
check "a file may be named as a command is" says 0 '^Wrote' ptconvert report -o named.d

# Where the stream lies in the core, and where its PSBs lie in it.
psbs_in()
{
	LC_ALL=C grep -obUaP '(\x02\x82){8}' "$1" | cut -d: -f1
}

start=$(psbs_in core | head -n 1)
mapfile -t psbs < <(psbs_in "$stream")

# damage OFFSET BYTE: a copy of the core, with that byte of its stream replaced.
damage()
{
	cp core damaged
	printf '%b' "\\x$2" | dd of=damaged bs=1 seek=$((start + $1)) conv=notrunc status=none
	instructions damaged >damaged.steps 2>damaged.log
}

# What is left is the true start and the true end, with one gap between.
loses_one_period()
{
	local before after period

	period=$(head -c $((psbs[2] + 64)) "$stream" | tail -c +$((psbs[1] + 1)) >period.pt &&
		plain-libipt period.pt walk | wc -l)
	equal "$(grep -c '^\[gap' damaged.steps)" 1 || return
	before=$(($(grep -n '^\[gap' damaged.steps | cut -d: -f1) - 1))
	after=$(($(wc -l <damaged.steps) - before - 1))
	within 1 $(($(wc -l <steps) - before - after)) "$period" &&
		same_lines <(head -n "$before" damaged.steps) <(head -n "$before" steps) &&
		same_lines <(tail -n "$after" damaged.steps) <(tail -n "$after" steps)
}

# Six branches that were all taken become one that was not, in the second period.
tnt=$(ptconvert packets core --all | awk -v from="$(printf '%016x' "${psbs[1]}")" \
	'($1 "") > from && $2 == "tnt.8" && $3 == "!!!!!!" && ++seen == 20 { print $1 }')
damage $((0x${tnt:?})) 04
check "one corrupt TNT is one gap, within its PSB period" loses_one_period
check "a corrupt TNT leads to no finding in the report" equal \
	"$(reported damaged '(.findings | length), (.streams[0].gaps | length), .fault.function')" "0 1 crash_here"

loses_the_first_period()
{
	grep -v '^\[gap' damaged.steps >kept
	says 0 'fails its checksum' cat damaged.log &&
		same_lines kept <(tail -c +$((psbs[1] + 1)) "$stream" >rest.pt && plain-libipt rest.pt walk)
}

damage 3 00
check "a broken first PSB costs only its own PSB period" loses_the_first_period

objcopy --redefine-sym $'crash_here=\e[2J"\\\377' walk hostile
hostile='\x1b[2J"\\xff'
for command in report calls insns; do
	check "a symbol's name cannot drive the terminal in $command" \
		grep -F "$hostile" <(ptconvert $command core --elf hostile)
done
check "a symbol's name cannot break the report's JSON" \
	equal "$(ptconvert report core --json --elf hostile | jq -r .fault.function)" "$hostile"

# on_terminal COMMAND: how many lines have colour there.
on_terminal()
{
	TERM=xterm script -qc "$1" /dev/null | grep -c $'\e\\['
}

check "a report on a terminal has colour" \
	within 3 "$(on_terminal 'env -u NO_COLOR ptconvert report core')" 30
check "NO_COLOR turns a report's colour off" \
	equal "$(on_terminal 'NO_COLOR=1 ptconvert report core')" 0
check "a report into a pipe has no colour" \
	equal "$(TERM=xterm ptconvert report core | grep -c $'\e')" 0

# A pipe holds less than the first part, so the pause begins only once ptconvert is reading.
slowly='(head -c 70000 core; sleep 1.2; tail -c +70001 core) | ptconvert insns - --elf walk --count'
check "work that takes over a second shows its progress on a terminal" \
	says 0 'ptconvert: reading, [0-9.]+ MB' script -qc "$slowly" /dev/null
check "progress is not shown where stderr is no terminal" \
	equal "$(sh -c "$slowly" 2>&1)" "$(wc -l <steps)"
