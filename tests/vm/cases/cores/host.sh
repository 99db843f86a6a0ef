# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The cores of guest.sh, judged by readers that are not ours against a
# single-step of the same program.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" "${QUICK_KERNEL[@]}"
cd "$DIR" || exit
cp "$TOP/build/tests/walk.steps" steps
mkdir -p root/usr/bin root/bin
cp walk walk32 smash victim root/usr/bin
cp "$(rig_guest_tools)/bin/busybox" root/bin

# The functions that the single-step entered, which is what the graph must show.
nm walk | awk '$2 ~ /[tT]/ && $3 !~ /thunk/ { sub(/^0+/, "", $1); print $1, $3 }' >starts
awk 'NR == FNR { name[$1] = $2; next } $1 in name { print name[$1] }' starts steps >calls

rig_is_exact()
{
	"$(rig_perf)/perf" script -i perf.data --symfs root --itrace=i0ns -F ip |
		tr -d ' ' >perf.steps
	same_lines perf.steps steps
}

whole()
{
	converts_whole "$1" --sysroot root --all
}

# decodes_to CORE LOW HIGH: its stream is that percentage of the single-step, counted from
# its end.
decodes_to()
{
	whole "$1" && instructions "$1" --sysroot root >"$1.steps" &&
		within "$2" $(($(wc -l <"$1.steps") * 100 / $(wc -l <steps))) "$3" &&
		ends_as_stepped "$1.steps"
}

# graph_ends_as CORE LEAST: its calls end with at least so many of the true ones.
graph_ends_as()
{
	entered "$1.d/trace.dat" >"$1.all-calls"
	tail -n "$2" "$1.all-calls" >"$1.calls"
	same_lines "$1.calls" <(tail -n "$2" calls)
}

graph_is_exact()
{
	whole "$1" && entered "$1.d/trace.dat" >"$1.calls" && same_lines "$1.calls" calls
}

check "the rig: stock perf's trace equals a single-step" rig_is_exact
check "an unwrapped ring decodes to the whole single-step" decodes_to unwrapped 100 100
check "a wrapped ring decodes to the end of the single-step" decodes_to wrapped 2 60
check "a single-range ring of one page decodes to the end of the single-step" \
	decodes_to one-page 0 20
check "a ring from perf record --detached decodes to the end of the single-step" \
	decodes_to by-perf 2 60
check "a core through a pipe decodes to the whole single-step" decodes_to piped 100 100
check "the graph enters exactly the functions that ran" graph_is_exact unwrapped
check "a wrapped ring's graph ends with the functions that ran last" graph_ends_as wrapped 500
check "a 32-bit program's graph enters exactly the functions that ran" graph_is_exact 32-bit
check "after signals, longjmp and retpolines, the open calls are the true ones" \
	equal "$(open_calls unwrapped.d/trace.dat 0)" "_start give_up crash_here"
check "KernelShark loads a core's trace.dat" kshark_agrees unwrapped.d/trace.dat

inherits_through_exec()
{
	whole inherited && graph_ends_as inherited "$(wc -l <calls)"
}

bounds_its_calls()
{
	says 0 "kept its last 100 calls.* left out .*--all" \
		ptconvert unwrapped --sysroot root --last 100 -o bounded.d &&
		graph_ends_as bounded 100 && within 100 "$(wc -l <bounded.all-calls)" 170 &&
		cmp bounded.d/*.pt unwrapped.d/*.pt
}

check "a shell's child is traced through its exec" inherits_through_exec
check "--last bounds the calls, says so, and leaves the stream whole" bounds_its_calls

# readers_agree CORE THREADS: gdb, eu-stack and readelf see what they would without us.
readers_agree()
{
	gdb -q -batch -nx -ex 'info threads' -ex bt victim "$1" >"$1.gdb" 2>&1
	equal "$(grep -cE '^[* ] +[0-9]+ +(Thread|LWP)' "$1.gdb")" "$2" &&
		grep -E '^#0 .*crash_here' "$1.gdb" && grep -E '^#[0-9] .* main ' "$1.gdb" &&
		grep 'signal SIGSEGV' "$1.gdb" &&
		equal "$(eu-stack --core "$1" -e victim | grep -c '^TID')" "$2" &&
		equal "$(readelf -lnW "$1" 2>&1 >/dev/null)" ""
}

tids_in_notes()
{
	eu-readelf -n "$1" | sed -n 's/^ *pid: \([0-9]*\), ppid.*/\1/p' | sort
}

# one_for_each_thread CORE THREADS: a stream and an NT_FILE entry for each NT_PRSTATUS.
one_for_each_thread()
{
	whole "$1" || return
	tids_in_notes "$1" >"$1.tids"
	equal "$(wc -l <"$1.tids")" "$2" &&
		same_lines "$1.tids" <(find "$1.d" -name '*.pt' | sed 's/.*tid//; s/.pt$//' | sort) &&
		equal "$(perffs_entries "$1")" "$2"
}

perffs_entries()
{
	eu-readelf -n "$1" | grep -cE ' /sys/kernel/perf/intel_pt:task-[0-9]+:[0-9a-f]{9}\.event$'
}

# The bytes that gdb finds at an NT_FILE entry's address end with the stream.
entry_holds_the_trace()
{
	local address size

	address=$(eu-readelf -n "$1" | awk -F'[ -]+' '/intel_pt:task/ { print $2 }')
	size=$(readelf -lW "$1" | awk -v a="$address" '$1 == "LOAD" && $3 ~ a "$" { print $5 }')
	gdb -q -batch -nx -c "$1" -ex "dump binary memory $1.seen 0x$address 0x$address+$size"
	cmp <(tail -c "$(stat -c %s "$1".d/*.pt)" "$1.seen") "$1".d/*.pt
}

# dies_in CORE PATTERN: the crashing thread's open calls.
dies_in()
{
	whole "$1" && says 0 "$2" open_calls "$1.d/trace.dat" 0
}

for name in threads piped-threads; do
	check "gdb, eu-stack and readelf read a core ($name)" readers_agree $name 4
	check "each thread has a stream and a file in NT_FILE ($name)" one_for_each_thread $name 4
done
check "an NT_FILE entry's memory is the trace" entry_holds_the_trace wrapped
check "an NT_FILE entry's memory is the trace in a 32-bit core" entry_holds_the_trace 32-bit
check "by default only the crashing thread is in NT_FILE" equal "$(perffs_entries one-listed)" 1
check "gdb warns of one file by default" \
	equal "$(gdb -q -batch -nx victim one-listed 2>&1 | grep -c 'warning.*intel_pt')" 1
check "core_files=0 keeps the trace" dies_in unlisted 'main crash crash_here$'
check "core_files=0 drops the NT_FILE entries" equal "$(perffs_entries unlisted)" 0
check "500 threads each have a stream" one_for_each_thread many 501
check "500 threads convert the same with -j 1 as in parallel" \
	sh -c 'ptconvert many --sysroot root -j 1 -o j1 && ptconvert many --sysroot root -o j2 &&
		diff -r j1 j2'
check "streams in a PID namespace are numbered as gdb numbers them" \
	one_for_each_thread namespaced 2
check "a crash in a second thread puts that thread's stream first" \
	dies_in elsewhere 'crash_in_thread crash_here$'
check "a forked child is traced from its first call" \
	dies_in forked '^first_thing_in_child crash_here$'
check "a vfork child's core has its trace" dies_in vforked 'crash_here$'
check "a program run by a thread's exec has its trace" dies_in execed 'main crash crash_here$'
check "a thread that execs takes its process's tid" one_for_each_thread execed 1
check "a death by way of a SIGSEGV handler shows the first fault" \
	dies_in handled 'main crash_with_handler crash crash_here '
check "a SIGSEGV handler follows the fault in the graph" \
	equal "$(entered handled.d/trace.dat | grep -x -A 1 crash_here | xargs)" "crash_here last_words"

odd_code_decodes()
{
	whole odd-code && entered odd-code.d/trace.dat >odd-code.calls &&
		grep -x ldexp odd-code.calls && grep -E '^0x[0-9a-f]+000\[presumed\]$' odd-code.calls &&
		equal "$(grep -cE '^(__vdso_)?clock_gettime$' odd-code.calls)" 2
}

smash_is_shown()
{
	says 0 '\?\? \(\)' gdb -q -batch -nx -ex bt smash smashed && whole smashed &&
		equal "$(entered smashed.d/trace.dat | tail -n 4 | xargs)" \
			"handle_request parse_header copy_name is_admin"
}

check "the vDSO, generated code and a closed library decode" odd_code_decodes
check "a stack that gdb cannot unwind has its last calls" smash_is_shown

wrong_binary_is_refused()
{
	mkdir -p wrong
	cp wrapped wrong/core
	cp walk32 wrong/walk
	says 3 'walk \(build-id [0-9a-f]{40}\) was not found, and .*wrong/walk is a different' \
		ptconvert wrong/core -o wrong/out &&
		equal "$(entered wrong/out/trace.dat)" "" && cmp wrong/out/*.pt wrapped.d/*.pt
}

check "a program beside its core is found with no options" says 0 crash_here ptconvert wrapped -o beside
check "a different file with the program's name is refused, and the stream still written" \
	wrong_binary_is_refused
check "a core with no trace says so" says 1 'a core with no trace.*ptsnap record' ptconvert plain

filter_passes_only_descend()
{
	local start size

	read -r start size _ < <(nm -S walk | grep ' descend$')
	instructions filtered --sysroot root | sort -u >filtered.steps
	while read -r address; do
		((0x$address >= 0x$start && 0x$address < 0x$start + 0x$size)) && echo "$address"
	done < <(sort -u steps) >descend.steps
	same_lines filtered.steps descend.steps
}

# With noretcomp every return costs a TIP packet, and with mtc=0 nothing else grows.
terms_are_inherited()
{
	whole terms && graph_ends_as terms 10000 &&
		within $((3 * $(grep -c descend calls))) "$(stat -c %s terms.d/*.pt)" 262144 &&
		within 3900 "$(psb_spacing terms.d/*.pt)" 4300 &&
		within 1900 "$(psb_spacing unwrapped.d/*.pt)" 2200
}

# The median distance between a stream's PSBs.
psb_spacing()
{
	LC_ALL=C grep -obUaP '(\x02\x82){8}' "$1" | cut -d: -f1 |
		awk 'NR > 1 { print $1 - last } { last = $1 }' | sort -n |
		awk '{ gap[NR] = $1 } END { print gap[int((NR + 1) / 2)] }'
}

check "--filter limits the trace to its range" filter_passes_only_descend
check "a child inherits perf's config terms" terms_are_inherited

# With no MTC packets, nothing in the trace says when the shell became the program.
ptxed_follows_an_exec()
{
	ptconvert ptxed --sysroot root --no-inst "--core:$(ptconvert ptxed --core:list terms)" terms \
		>terms.ptxed && same_lines <(sed -n 's/^0\+//p' terms.ptxed | tail -n "$(wc -l <steps)") steps
}

check "ptxed follows an exec to the single-step's instructions" ptxed_follows_an_exec

# fits_limit KIND SPARE: the core is whole, and within SPARE KiB of an unrecorded one.
fits_limit()
{
	local core=limit-$1-$2 plain end

	plain=$(stat -c %s "limit-$1")
	end=$(readelf -lW "$core" | awk '$1 == "LOAD" { print $2 "+" $5 }' | tail -n 1)
	within $((end)) "$(stat -c %s "$core")" $((plain + $2 * 1024)) &&
		says 0 crash_here gdb -q -batch -nx -ex bt walk "$core"
}

keeps_the_newest()
{
	says 3 'left out to keep the file within' ptconvert "$1" --sysroot root -o "$1.d" &&
		graph_ends_as "$1" 100
}

for kind in file pipe; do
	for spare in 0 4 32 1024; do
		check "a core with $spare KiB to spare fits its limit ($kind)" fits_limit $kind $spare
	done
	check "a core with little room keeps the newest trace ($kind)" \
		keeps_the_newest limit-$kind-32
	check "a core with enough room keeps all the trace ($kind)" \
		decodes_to limit-$kind-1024 100 100
done
check "a sparse core that fits only by its holes has its trace" dies_in sparse 'crash_here$'
check "a core that its limit cuts anyway has its trace" \
	says 3 'crash_here.*' ptconvert cut --sysroot root -o cut.d
check "gdb opens a core that its limit has cut" says 0 crash_here gdb -q -batch -nx victim cut

# stack_is_whole CORE: gdb unwinds it, which takes the last of the memory.
stack_is_whole()
{
	says 0 '#1 .* give_up' gdb -q -batch -nx -ex bt walk "$1"
}

for name in disk-4 disk-48 disk-piped; do
	check "gdb has the stack of a core that only just fits its disk ($name)" stack_is_whole $name
done
check "a core on a nearly full disk keeps the newest trace" keeps_the_newest disk-48
check "a core that its disk cuts anyway has the newest trace" keeps_the_newest disk-too-small
check "gdb opens a core that its disk has cut" says 0 crash_here gdb -q -batch -nx walk disk-too-small
check "a trace that a handler had no room for is reported" \
	says 3 'cut short.*inside its notes' ptconvert disk-piped --sysroot root -o disk-piped.d
