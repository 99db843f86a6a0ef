# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# For the suites that judge a vmcore's conversion against what its kernel said.
# That is in ./truth, one file for each of tracefs's.

FORMAT_LINES='^(name:|ID:|	field:|print fmt:)'

# Lines that only we define are those of the formats named here.
kernel_formats()
{
	awk '/^name: / { keep = $2 != "log" && $2 != "note" } keep' | grep -E "$FORMAT_LINES"
}

# Each format on one line, so that their order does not count.
whole_formats()
{
	awk '/^name: / && NR > 1 { print "" } { printf "%s|", $0 } END { print "" }' | sort
}

# formats_are_exact DAT
formats_are_exact()
{
	trace-cmd dump --ftrace-events --events -i "$1" | kernel_formats | whole_formats >ours.formats
	sed 's/^[^:]*:format://; s|^events/[^:]*/format:||' truth/formats | grep -E "$FORMAT_LINES" |
		whole_formats >theirs.formats
	same_lines ours.formats theirs.formats
}

strings_are_exact()
{
	same_lines <(trace-cmd dump --printk -i "$1" | grep '^0x' | sort) <(sort truth/printk_formats)
}

# Of several names for an address, trace.dat has the first.  An exported one's letter differs.
symbols_are_exact()
{
	# shellcheck disable=SC2016 # for awk
	local first='$1 ~ /^ffff/ && !seen[$1]++ { print $1, $3, $4 }'

	same_lines <(trace-cmd dump --kallsyms -i "$1" | awk "$first" | sort) \
		<(awk "$first" truth/kallsyms | sort)
}

# list_plainly DAT: a plugin would rename tasks after the first switch that it sees.
list_plainly()
{
	trace-cmd report -N -t -i "$1"
}

# ftrace_events DAT: all but PT's and the log's.
ftrace_events()
{
	list_plainly "$1" | grep -vE '^ *(pt|log): ' | tr -s ' '
}

# same_in_version_6 DUMP: as in DUMP.d.
same_in_version_6()
{
	ptconvert "$1" --file-version 6 -o old.d "${@:2}" >/dev/null 2>&1
	says 0 '6.*Version' trace-cmd dump --summary -i old.d/trace.dat &&
		same_lines <(trace-cmd report -t -i old.d/trace.dat) \
			<(trace-cmd report -t -i "$1.d/trace.dat") && kshark_agrees old.d/trace.dat
}

# restored FOLDER FILE...: trace-cmd makes a trace.dat of an export's raw files, and lists it.
restored()
{
	trace-cmd restore -c -t "$1" -k "$1/kallsyms" -o partial.dat >/dev/null &&
		trace-cmd restore -i partial.dat -o restored.dat "${@:2}" >/dev/null 2>&1 &&
		list_plainly restored.dat
}

# export_is_exact DUMP SNAPSHOT-TRUTH
export_is_exact()
{
	ptconvert export --to tracefs "$1" -o tracing "${@:3}" || return
	restored tracing tracing/per_cpu/cpu*/trace_pipe_raw >restored.top
	restored tracing tracing/per_cpu/cpu*/snapshot_raw >restored.snapshot
	restored tracing tracing/instances/drained/per_cpu/cpu*/trace_pipe_raw >restored.drained
	same_events restored.top '' truth/top.trace && same_events restored.snapshot '' "$2" &&
		same_events restored.drained '' truth/drained.trace &&
		grep -m 1 -E 'function: +vfs_open' restored.top
}

# texts_of EVENT: from any listing, what the top buffer's events of that name say, in order.
texts_of()
{
	grep -vE '^ *[a-z_]+: ' | sed -n "s/.*\(\[[0-9]*\]\).* $1: */\1 /p" | sort -s -k1,1
}

# listing_is_exact DUMP
listing_is_exact()
{
	PATH=$TOP/build ptconvert show "$@" >shown.all || return
	grep -v 'CPU:[0-9]* \[LOST' shown.all >shown
	same_events shown '' truth/top.trace && same_events shown drained truth/drained.trace &&
		same_lines <(texts_of sched_switch <shown) <(texts_of sched_switch <truth/top.trace) &&
		same_lines <(texts_of rcu_utilization <shown) \
			<(texts_of rcu_utilization <truth/top.trace)
}

# calls_in: from any listing, each function and its caller that the top buffer's tracer saw.
calls_in()
{
	grep -vE '^ *[a-z_]+: ' |
		sed -nE 's/.*(\[[0-9]+\]).*: +([^ :]+) <-(- )?([^ ]+)$/\1 \2 \4/p' | sort -s -k1,1
}

# has_second_instance LISTING: on some architectures, its clock counts ticks.
has_second_instance()
{
	TICKS=$(grep -qE '^[^#].* [0-9]+\.[0-9]{6}: ' truth/second.trace || echo 1) \
		same_events "$1" second truth/second.trace
}

# judge_stock_dump LABEL DUMP [OPTION...]: for the buffers that the real dumps and vm/foreign have.
judge_stock_dump()
{
	local dat=$2.d/trace.dat

	check "$1: the vmcore converts whole" converts_whole "${@:2}"
	trace-cmd report -t -i "$dat" >listing
	check "$1: the top buffer equals its trace file" same_events listing '' truth/top.trace
	check "$1: its functions and their callers have the kernel's names" \
		same_lines <(list_plainly "$dat" | calls_in) <(calls_in <truth/top.trace)
	check "$1: the top buffer's snapshot equals its file" \
		same_events listing snapshot truth/top.snapshot
	check "$1: an instance with another clock equals its trace file" has_second_instance listing
	check "$1: a drained instance equals its trace file" \
		same_events listing drained truth/drained.trace
	[ ! -e truth/subbuf.trace ] ||
		check "$1: an instance with sub-buffers of four pages equals its trace file" \
			same_events listing subbuf truth/subbuf.trace
	check "$1: the event formats equal tracefs's" formats_are_exact "$dat"
	check "$1: the printk formats equal tracefs's" strings_are_exact "$dat"
	check "$1: KernelShark loads the trace.dat" kshark_agrees "$dat"
}

# check_spoilt_tables LABEL DUMP [OPTION...]: overwrites the top page table of that ELF dump.
check_spoilt_tables()
{
	"$TOP/tests/tools/spoil-tables.py" "$2"
	check "$1: with noise for its top page table, the modules are reported lost" \
		says 3 "cannot read a module's symbols" ptconvert "${@:2}" -o spoilt.d
	trace-cmd report -t -i spoilt.d/trace.dat >spoilt.listing
	check "$1: the events, which lie behind no table, are still there" \
		has_second_instance spoilt.listing
}
