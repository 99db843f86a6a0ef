# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The exports.  Debian's perf judges them, with no options to help it.

for name in walk 32-bit inherited threads odd-code filtered; do
	our_instructions $name.core "${CODE[@]}" >$name.core.ours
done
our_instructions vmcore >vmcore.ours
for name in cpu no-tsc snapshots kcore kernel-samples; do
	ln -s $name.ours $name.data.ours
done
# So that perf finds only what the export gives it.
export HOME=$PWD/home
mkdir home

export_to()
{
	ptconvert export --to "$1" "$2" "${CODE[@]}" -o "$2.$1" "${@:3}"
}

# perf_agrees FILE tid|cpu
perf_agrees()
{
	export_to perf "$1" && same_lines <(perf_instructions perf "$1.perf" "$2") "$1.ours"
}

for file in {walk,32-bit,inherited,threads,odd-code,filtered}.core {no-tsc,snapshots}.data; do
	check "$file: perf decodes its export to our instructions" perf_agrees "$file" tid
done
for file in vmcore {cpu,kcore}.data; do
	check "$file: perf decodes its export to our instructions" perf_agrees "$file" cpu
done

perf_agrees_on_samples()
{
	says 3 'but not the samples' export_to perf thread-samples.data &&
		same_lines <(perf_instructions perf thread-samples.data.perf tid) thread-samples.ours
}

check "thread-samples.data: perf decodes its export to our instructions" perf_agrees_on_samples

# perf_errors FILE: each kind that perf meets in its export.
perf_errors()
{
	perf script -f -i "$1.perf" --itrace=e 2>&1 |
		sed -n 's/.*trace error .* code [0-9]*: //p' | sort -u
}

for file in {snapshots,thread-samples}.data; do
	check "$file: perf's only complaint is of an overflow at a gap" \
		equal "$(perf_errors "$file")" "Overflow packet"
done
check "we read a gap in our own export back" \
	same_lines <(our_instructions snapshots.data.perf 2>read-back.log) snapshots.data.ours

perf_reports()
{
	perf report -i walk.core.perf --itrace=i100i --stdio --sort comm,dso,sym |
		grep -v '^#' | sed -n 1p | grep -E 'walk +walk +\[\.\] descend'
}

# The stripped file has samples in place of the trace.
perf_injects()
{
	perf inject -i walk.core.perf -o stripped --itrace=i1000il --strip &&
		equal "$(perf script -i stripped -F ip | wc -l)" $(($(wc -l <walk.core.ours) / 1000)) &&
		! perf report -i stripped --stats | grep 'AUXTRACE events'
}

# Both go by timing packets, though not always by the same one.
same_time()
{
	local ours theirs

	ours=$(ptconvert calls walk.core "${CODE[@]}" | awk '/give_up/ { print $1 }')
	theirs=$(perf script -i walk.core.perf --itrace=i0ns --ns -F time,ip,sym |
		awk '/give_up/ && !seen++ { print $1 }')
	within -1000000 $((${ours/./} - ${theirs//[.:]/})) 1000000
}

check "perf report names the busiest function of an export" perf_reports
check "perf inject turns an export into samples" perf_injects
check "perf's times in an export are ours" same_time
check "perf gives an exported CPU's trace to the same threads as the original" \
	same_lines <(perf_instructions perf cpu.data.perf tid) \
	<(HOME=$PWD perf_instructions "$RIG_PERF" cpu.data tid)
check "we read our own export back" \
	same_lines <(our_instructions odd-code.core.perf) odd-code.core.ours

lldb_agrees()
{
	export_to lldb "$1" && mv "$1.lldb" "$1.moved" &&
		same_lines <(lldb_instructions "$1.moved") "$1.ours"
}

# busybox and walk are both at 0x400000.
lldb_has_the_end()
{
	says 3 'different code at one address' export_to lldb inherited.core &&
		lldb_instructions inherited.core.lldb >inherited.lldb &&
		within 200000 "$(wc -l <inherited.lldb)" 300000 &&
		same_lines inherited.lldb <(tail -n "$(wc -l <inherited.lldb)" inherited.core.ours)
}

for file in {walk,32-bit,threads,odd-code,filtered}.core vmcore \
	{cpu,snapshots,kernel-samples}.data; do
	check_in_lldb "$file: lldb decodes its export to our instructions" lldb_agrees "$file"
done
check_in_lldb "lldb has the end of a trace after an exec over other code" lldb_has_the_end
check_in_lldb "lldb shows the crash's source line" says 0 'crash_here.* at walk.c' \
	lldb-22 -x -b -o 'trace load walk.core.moved/trace.json' -o 'thread trace dump instructions'

# perfetto_says FILE ANSWER SQL...: after no error, and a slice for each call.
perfetto_says()
{
	export_to perfetto "$1" &&
		equal "$(ask_perfetto "$1.perfetto" \
			"select '' || count(*) from slice where category = 'call'" "${@:3}" | xargs)" \
			"$(count_calls "$1" "${CODE[@]}") $2"
}

check_in_perfetto "Perfetto has each call of a crash, which is inside its callers" \
	perfetto_says walk.core "walk give_up crash_here crash: SIGSEGV" \
	"select name from thread where tid > 0" \
	"select name from ancestor_slice((select id from slice where category = 'crash'))
		where name != '_start' order by depth" \
	"select name from slice where category = 'crash'"
check_in_perfetto "Perfetto has a track for each thread" perfetto_says threads.core 4 \
	"select '' || count(distinct utid) from slice join thread_track on track_id = thread_track.id"
check_in_perfetto "Perfetto has a track for each task of a CPU, in the kernel too" \
	perfetto_says kcore.data "CPU 0 CPU 1" \
	"select distinct cpu.name from slice join track on track_id = track.id
		join track cpu on cpu.id = track.parent_id
		where slice.name = 'in_child' or slice.name = 'sort_numbers' order by 1"
check_in_perfetto "Perfetto marks samples and gaps" \
	perfetto_says thread-samples.data "4 getpgid 2" \
	"select count(*) || ' ' || ltrim(parent.name, '_GI') from slice join slice parent on parent.id = slice.parent_id
		where slice.category = 'sample' group by parent.name" \
	"select '' || count(*) from slice where category = 'gap'"
check_in_perfetto "Perfetto has a panic inside its callers, after ftrace's event" \
	perfetto_says vmcore "sysrq_handle_crash workload" \
	"select name from ancestor_slice((select id from slice where name = 'crash: panic'))
		where name like 'sysrq_handle%'" \
	"select extract_arg(arg_set_id, 'debug.task') from slice where name = 'sys_enter_getpgid'
		and ts < (select ts from slice where category = 'crash')"
