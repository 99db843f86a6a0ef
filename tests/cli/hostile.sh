# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Files that are odd, or made to do harm.  Documentation/security.md has the limits.

unpack_samples
convert core

# is_as_core FORGERY...
is_as_core()
{
	rm -rf odd.d
	forge "$@" <core >odd && converts_whole odd && diff -r odd.d core.d
}

for value in 0 4 8; do
	check "notes with an alignment of $value are read" is_as_core alignment $value
done
for size in 4 12 100; do
	check "notes with $size bytes of padding are read" is_as_core padding $size
done
check "a core with no NT_FILE decodes" is_as_core no-file-note

# The sanitizers need more memory than the cap allows, so each runs with and
# without them.  The time is a bound on a hang, and no measure of speed.
capped()
(
	ulimit -d 400000
	ulimit -t 60
	exec "$TOP/build/ptconvert" "$@"
)

# meets STATUS PATTERN FILE
meets()
{
	rm -rf out
	says "$1" "$2" capped "$3" -o out && says "$1" "$2" ptconvert "$3" -o out
}

# keeps_the_trace PATTERN FORGERY...
keeps_the_trace()
{
	forge "${@:2}" <core >forged && meets 3 "$1" forged && cmp out/*.pt core.d/*.pt
}

for size in 0xffffffff 0xfffffffd 0x80000000; do
	check "a first note whose name has $size bytes does not hide ours" \
		keeps_the_trace 'note.* runs past' note-size first 0 $size
	check "a first note whose descriptor has $size bytes does not hide ours" \
		keeps_the_trace 'note.* runs past' note-size first 1 $size
	check "a last note whose descriptor has $size bytes keeps its trace" \
		keeps_the_trace 'note.* runs past' note-size last 1 $size
done
check "a note segment of 2^64 - 1 bytes is read as far as it goes" \
	keeps_the_trace 'cut short' segment-size 0xffffffffffffffff
check "a note segment that is listed 65,000 times is not read so often" \
	keeps_the_trace 'note segments overlap' same-notes
check "a bomb of zeros is cut off, and the core before it is read" \
	keeps_the_trace 'unpacks to far more than a dump does.*unpack it yourself' bomb 0
check "a bomb that would fill the disk is cut off" keeps_the_trace 'unpacks to far more' bomb 65

forge huge-rings <vmcore >rings
check "a small vmcore cannot ask for gigabytes of buffers" \
	meets 1 "PT buffers would come to over 256 times the file's size" rings
for kind in endless-bitmap endless-segment; do
	forge $kind >$kind.in
	check "$kind: the search for a kernel in a forged vmcore ends" \
		meets 1 'no vmcoreinfo' $kind.in
done
for kind in perf-bomb perf-forks perf-files; do
	forge $kind >$kind.in
done
check "perf's compressed records have a limit" meets 3 'compressed records would come to over' perf-bomb.in
check "the mappings that forks inherit have a limit" \
	meets 3 'mappings that its forks inherit would' perf-forks.in
check "a perf.data that maps 200,000 files converts within the caps" meets 0 'Wrote' perf-files.in

# libtraceevent divides by zero for the first, and reads on for the second.
format='"filename=%s pid=%d old_pid=%d", __get_str(filename), REC->pid, REC->old_pid'
ptconvert show snapshot | grep sched_switch: >switches

# costs_one_format PRINT-FORMAT
costs_one_format()
{
	forge replace "$format" "$1" <snapshot >formats &&
		says 3 'format of the event sched_process_exec' capped show formats &&
		same_lines <(capped show formats | grep sched_switch:) switches &&
		says 3 'Wrote' capped export --to perfetto formats
}

check "a print format that divides by zero costs only its own text" \
	costs_one_format '"%d", REC->pid / 0'
check "a print format that reads far past its event costs only its own text" \
	costs_one_format '"%s", __print_hex(REC->pid, 2000000000)'

# A task, a file and functions; and in the snapshot an event, its system and its text.
forge replace walk '\x1b[H\n' crash_here '"\\\xff\x1b]0;x\a\r' give_up '../../x' <extract >names
forge replace 'name: sched_switch' 'name: ../../../\x1b[H' 'sched\0' '../..\0' xargs '\x1b[2J\a' \
	<snapshot >events

# is_inert COMMAND...: it has shown the name, and only as text.
is_inert()
{
	"$@" >inert.txt 2>&1
	grep -m 1 x1b inert.txt && ! LC_ALL=C grep -P '[^\t -~]' inert.txt
}

for command in '-o out' report info calls 'insns --last 2000' 'report --json' 'info --json'; do
	# shellcheck disable=SC2086 # a list of words
	check "names cannot drive the terminal: $command" is_inert ptconvert $command names
done
check "names cannot drive the terminal: show" is_inert ptconvert show events
# The override and the isolate of right-to-left text, and the mark for it.
forge replace crash_here '\xe2\x80\xae\xe2\x81\xa7\x1b' walk '\xe2\x80\x8f\x1b' <extract >bidirectional
for command in '-o out' report info calls 'insns --last 2000' 'report --json'; do
	# shellcheck disable=SC2086 # a list of words
	check "names cannot reorder a line: $command" is_inert ptconvert $command bidirectional
done
check "names from a dump cannot break the report's JSON" \
	equal "$(reported names .fault.function)" '"\\xff\x1b]0;x\x07\x0d'

stays_inside()
{
	mkdir -p jail/a/b/c/d
	HOME=$PWD ptconvert export --to "$1" "$2" -o jail/a/b/c/d/out
	[[ $? == [03] ]] && equal "$(find jail -type f ! -path 'jail/a/b/c/d/out*')" "" &&
		equal "$(find jail -name '*[[:cntrl:]]*')" "" && rm -r jail
}

check "names cannot lead an export to tracefs out of its folder" stays_inside tracefs events
check "names cannot lead an export to lldb out of its folder" stays_inside lldb names
check "names cannot lead an export to perf out of its folder" stays_inside perf names
