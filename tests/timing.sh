# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# For benchmarks: wall times side by side, and peak memory.  A command is one
# string, whose output is thrown away; it may exit with 0 or 3.

# microseconds COMMAND
microseconds()
{
	local start=${EPOCHREALTIME/./}

	eval "$1" >/dev/null 2>timing.log
	[[ $? == [03] ]] || { echo "failed: $1" >&2 && cat timing.log >&2 && return 1; }
	echo $((${EPOCHREALTIME/./} - start))
}

# cpu_microseconds COMMAND: its user and system time, which a busy machine disturbs far less.
cpu_microseconds()
{
	local TIMEFORMAT='%3U %3S' user system

	{ time microseconds "$1" >/dev/null; } 2>cpu.time || { cat cpu.time >&2 && return 1; }
	read -r user system <cpu.time
	echo $(((10#${user/./} + 10#${system/./}) * 1000))
}

median()
{
	printf '%s\n' "$@" | sort -n | sed -n "$((($# + 1) / 2))p"
}

# compare WHAT OURS THEIRS: prints two times in microseconds, and sets $ratio to how many
# times faster ours is, in hundredths.
compare()
{
	ratio=$(($3 * 100 / $2))
	printf '# %-44s %7d ms against %7d ms: %d.%02d\n' "$1" $(($2 / 1000)) $(($3 / 1000)) \
		$((ratio / 100)) $((ratio % 100))
}

# race WHAT OURS THEIRS [ROUNDS]: they take turns, and their medians are compared.  $ratio is
# 0 if either failed.  The times are wall times, unless $CLOCK is cpu_microseconds.
race()
{
	local ours=() theirs=() a b

	ratio=0
	for _ in $(seq "${4:-5}"); do
		a=$(${CLOCK:-microseconds} "$2") && b=$(${CLOCK:-microseconds} "$3") || return
		ours+=("$a") theirs+=("$b")
	done
	compare "$1" "$(median "${ours[@]}")" "$(median "${theirs[@]}")"
}

at_least()
{
	within "$1" "$ratio" 100000000
}

# peak WHAT COMMAND: prints its peak resident memory, and sets $megabytes.
peak()
{
	megabytes=999999
	microseconds "/usr/bin/time -q -f %M -o peak.kb $2" >/dev/null || return
	megabytes=$(($(<peak.kb) * 1024 / 1000000))
	printf '# %-44s %7d MB\n' "$1" $megabytes
}

# scales SMALL LARGE COMMAND TIMES: the second file is so many times the first.  Noise is
# allowed a tenth more than that.
scales()
{
	race "$3, $2 against $1" "ptconvert $3 $2" "ptconvert $3 $1" 3
	check "$3 on $2 takes no more than linear time" at_least $((90 / $4))
	peak "$3 $2" "ptconvert $3 $2"
	check "$3 on $2 takes under 512 MB" within 1 "$megabytes" 511
}
