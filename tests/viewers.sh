# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# perf, lldb and Perfetto as judges.  Source this in a suite's own directory.
# A list of instructions has a line "STREAM ADDRESS" for each.

PERFETTO=$(rig_perfetto) && command -v node >/dev/null || PERFETTO=
# perf and our export to it both use ~/.debug.
export HOME=$PWD

# streams FILE: each as "tid T" or "cpu N".
streams()
{
	ptconvert info "$1" --json | sed -En 's/^ *"(tid|cpu)": *([0-9]+),$/\1 \2/p' | sort -k2,2n
}

# our_instructions FILE [OPTION...]
our_instructions()
{
	local kind number

	streams "$1" | while read -r kind number; do
		ptconvert insns "$@" "--$kind" "$number" --all |
			awk -v stream="$number" '$1 ~ /^[0-9a-f]+$/ { sub(/^0+/, "", $1); print stream, $1 }'
	done
}

# count_calls FILE [OPTION...]: in all its streams.
count_calls()
{
	local kind number

	streams "$1" | while read -r kind number; do
		ptconvert calls "$@" "--$kind" "$number" --count
	done | awk '{ sum += $1 } END { print sum }'
}

# perf_instructions PERF FILE tid|cpu [OPTION...]
perf_instructions()
{
	"$1" script -f -i "$2" --itrace=i0ns -F "event,$3,ip" "${@:4}" |
		awk '$2 ~ /^instructions/ { gsub(/[][]/, "", $1); print $1 + 0, $3 }' | sort -s -k1,1n
}

# lldb_instructions BUNDLE: with CPUs under their own numbers.
lldb_instructions()
{
	lldb-22 -x -b -o "trace load $1/trace.json" \
		-o 'script for thread in lldb.process: lldb.debugger.HandleCommand(f"thread trace dump instructions {thread.idx} -r -a -f")' |
		awk '/^thread #/ { stream = $NF % 1000000 } sub(/.*: 0x0*/, "") { print stream, $1 }' |
		sort -s -k1,1n
}

# check_in_lldb NAME COMMAND...
check_in_lldb()
{
	if command -v lldb-22 >/dev/null; then
		check "$@"
	else
		skip "$1" "lldb-22 is not installed"
	fi
}

# check_in_perfetto NAME COMMAND...
check_in_perfetto()
{
	if [ "$PERFETTO" ]; then
		check "$@"
	else
		skip "$1" "Perfetto's trace processor needs node, and micromamba to fetch it"
	fi
}

# ask_perfetto TRACE SQL...: the answers, after a line for each kind of import error.
ask_perfetto()
{
	node "$TOP/tests/tools/perfetto-query.js" "$PERFETTO" "$1" \
		"select 'error: ' || name from stats where value and severity != 'info'" \
		"select 'error: no end to ' || name from slice where dur < 0" "${@:2}"
}
