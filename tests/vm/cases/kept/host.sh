# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The cores of guest.sh, judged by the programs' source, and by gdb where it can see.

[ "$KERNEL" = debug ] && echo 2000 >"$DIR/mappings" || echo 50000 >"$DIR/mappings"
boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" "${QUICK_KERNEL[@]}" --timeout 900
cd "$DIR" || exit

for way in log raise return kill nested longjmp expected brief stale-then-fatal hang; do
	check "the way to a fault outlasts its handler ($way)" keeps_the_fault $way
done

# shellcheck disable=SC2016 # the dollars are gdb's
gdb_agrees()
{
	equal "$(reported log .first_fault.address)" "$(gdb -q -batch -nx handlers log \
		-ex 'frame function fatal_fault' -ex 'p/x $pc' 2>/dev/null | sed -n 's/^\$1 = //p')"
}

# The trace before the last fault was copied in pieces, at the faults before it.
copies_add_up()
{
	says 0 '^[0-9]+\*write_line 2\*expected_fault 50\*write_line lead_up' \
		ran "$1" 'expected_fault|write_line|lead_up'
}

same_as_extract()
{
	ptconvert extract "$1" -o "$1.extract" &&
		equal "$(reported "$1.extract" '.first_fault, .streams')" \
			"$(reported "$1" '.first_fault, .streams')"
}

check "gdb has the fault at the same address" gdb_agrees
check "what a handler overwrote is a gap" says 0 'gap, .*the ring was overwritten' ptconvert report log
check "a brief handler leaves no gap" says 0 'with no gap' ptconvert report brief
check "a brief handler's calls are listed once" equal "$(ran brief write_line)" '10*write_line'
for way in expected longjmp; do
	check "the copies of 2,000 faults join up ($way)" copies_add_up $way
done
check "a SIGABRT is kept from its handler" \
	equal "$(reported abort .first_fault.signal) $(ran abort 'lead_up|fatal_fault')" \
	"SIGABRT lead_up fatal_fault"
check "the thread that faulted is blamed for a signal that another took" \
	says 0 'serve serve_in_thread' frames kill
check "a fault whose frame only looks live is not blamed" equal "$(reported stale .first_fault)" null
for way in setuid exec; do
	check "no kept trace crosses a change of program or privilege ($way)" \
		equal "$(reported $way .first_fault.signal) $(ran $way 'lead_up')." "null ."
done
check "a core with little room keeps the fault first" \
	equal "$(reported cut-short .first_fault.function)" fatal_fault
for name in log stale exited; do
	check "an extract has what was kept ($name)" same_as_extract $name
done

# ring_sizes FILE: how many threads have each size, in pages.
ring_sizes()
{
	forge trailer-as-segment <"$1" >"$1.notes"
	readelf -nW "$1.notes" | sed -n 's/.*0x50540005).*description data://p' |
		awk '{ print $67 $66 }' | sort -r | uniq -c | while read -r count size; do
		echo "$count*$((0x$size / 16))"
	done | xargs
}

check "the last 16 threads that exited are kept" \
	equal "$(reported exited '[.streams[] | select(.exited)] | length')" 16
check "an exited thread has its calls" equal farewell \
	"$(ran exited farewell --tid "$(reported exited '[.streams[] | select(.exited)][0].tid')")"
check "the report says how many more exited" says 0 '4 more threads' ptconvert report exited
for name in last early user fixed; do
	check "the crashing thread of a crowd has its trace ($name)" has_its_crash $name
done
check "each thread of a crowd that has run has a trace" \
	equal "$(reported last '([.streams[] | select(.instructions > 0)] | length > 370), .missing')" 'true []'
check "a thread keeps its earlier calls when its buffer is shrunk" \
	equal "$(ran early 'before_waiting|crash_here')" "before_waiting crash_here"
# A thread that gave up its buffer gets the next one only when it runs again.
check "a user's first threads have whole buffers, and the last have small ones" \
	says 0 '^(1[5-9]|2[0-9])\*64 .*\*4( [1-4]\*0)?$' ring_sizes user
check "each of that user's threads has a trace" \
	equal "$(ptconvert info --json user | jq '[.streams[] | select(.bytes > 0)] | length')" 101
check "a size that was given never shrinks" says 0 '^2\*64 16\*0$' ring_sizes fixed

LIBRARIES='first_library|second_library'
check "a library is decoded as it was, though its records were overwritten" \
	equal "$(ran swap "$LIBRARIES")" "first_library second_library"
check "a library is decoded as it was, though the thread that replaced it is gone" \
	equal "$(ran reload "$LIBRARIES")" "first_library second_library"
check "a library that a thread with no buffer loaded is only presumed" equal \
	"$(ptconvert calls --all unseen 2>/dev/null | awk '/(second_library|getppid)\(/ { print /presumed/ }' | uniq | xargs)" "1 0"
check "a library whose records had to be dropped is a gap" \
	says 3 'no record tells which' ptconvert calls --all swap-often
check "its successor and the C library are still decoded" \
	equal "$(ran swap-often "$LIBRARIES|getppid")" "second_library getppid"
check "nothing is lost among $(<mappings) mappings" converts_whole maps --all
check "the C library is decoded among them" equal "$(ran maps 'main|getppid')" getppid
check "generated code is not said to call what it did not" \
	equal "$(ran jit 'grant_access|deny_access|crash_here')" crash_here
check "generated code is marked as presumed" says 3 '\(\) \{ /\* presumed' ptconvert calls --all jit
check "so are its instructions" says 3 'push rax +\(presumed\)' ptconvert insns jit
check "so are its calls in a report's JSON, and no others" equal true "$(reported jit \
	'[.streams[0].last_calls[] | [.presumed == true, any(.functions[]; startswith("0x"))]] | any(.[0]) and all(.[0] == .[1])')"
