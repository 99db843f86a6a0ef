# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The events that a persistent ftrace instance keeps across a warm reboot, in last-crash and in a
# vmcore of the next boot.  first.trace has them as the kernel that wrote them printed them.

# shellcheck source=tests/vmcores.sh
. "$TOP/tests/vmcores.sh"

# crash NAME [RUN-OPTION...]: leaves us in its directory.
crash()
{
	mkdir "$DIR/$1" && cd "$DIR/$1" || exit
	[ "$1" != reset ] || touch reset
	boot . "$CASE/guest.sh" --kernel "$KERNEL" --memory 512 --reboot --dump elf --vmcoreinfo \
		--append "reboot=warm memmap=36M\$0x10000000" \
		--append 'trace_instance=ptsnap@0x12000000:2M trace_instance=other@0x12200000:2M' "${@:2}"
	rm -f panic.elf
}

# times_and_pids [INSTANCE]: of each event in a listing.
times_and_pids()
{
	events_of "${1-}" | sed -E 's/^([^ ]+ [^ ]+) .*-/\1 /'
}

# ours_as_top: a listing of the instance "ptsnap", with its name left out.
ours_as_top()
{
	sed -n 's/^ *ptsnap: //p'
}

# same_start FILE FILE: on each CPU, the first begins with the lines of the second.  Each starts with its CPU.
same_start()
{
	awk 'NR == FNR { count[$1]++; next } count[$1]-- > 0' "$2" "$1" | same_lines - "$2"
}

# agree FILTER...: what it picks from first.trace is how what it picks from "shown" starts.
agree()
{
	"$@" <shown >ours
	"$@" <first.trace >theirs
	same_start ours theirs
}

kernel_calls()
{
	calls_in | grep ' vfs_open '
}

# The function tracer reads its clock within the function, so between PT's entry and the next call.
is_on_one_clock()
{
	local traced entered panicked

	trace-cmd report -t -i last-crash.d/trace.dat | tr -d . >listing
	traced=$(sed -nE 's/.* ([0-9]+): function: +sysrq_handle_crash.*/\1/p' listing)
	entered=$(sed -nE 's/^ *pt:.* ([0-9]+): funcgraph_entry.* sysrq_handle_crash\(.*/\1/p' listing)
	panicked=$(sed -nE 's/^ *pt:.* ([0-9]+): funcgraph_entry.* (panic|_printk)\(.*/\1/p' listing | tail -n 1)
	within "$entered" "$traced" "$panicked"
}

has_saved_formats()
{
	trace-cmd dump --events -i last-crash.d/trace.dat | kernel_formats | whole_formats >ours
	kernel_formats <first.formats | whole_formats >theirs
	same_lines <(grep -Fxf theirs ours) theirs
}

# check_last_crash NAME
check_last_crash()
{
	ptconvert show last-crash 2>/dev/null | grep -v '^ *log: ' >shown
	check "$1: last-crash has every event that the next kernel found, and no other" \
		same_lines <(list_plainly last-crash.d/trace.dat | times_and_pids) <(times_and_pids <second.trace)
	check "$1: the kernel's functions have the first boot's names" agree kernel_calls
	check "$1: strings that events point to are the first boot's" agree texts_of rcu_utilization
	check "$1: a snapshot in the next boot has that boot's names and events" \
		says 0 'vfs_open <-- path_openat' ptconvert show second.snapshot
}

# check_vmcore NAME
check_vmcore()
{
	convert live1.elf
	ptconvert show live1.elf 2>/dev/null >all
	ours_as_top <all >shown
	check "$1: a vmcore of the next boot has the events in a file of their own" \
		same_lines <(list_plainly live1.elf.d/previous-boot.dat | times_and_pids ptsnap) \
		<(times_and_pids <second.trace)
	check "$1: its trace.dat has only this boot's" \
		equal "$(ftrace_events live1.elf.d/trace.dat | sed '1d; s/.* //')" in-this-boot
	check "$1: there, too, the kernel's functions have the first boot's names" agree kernel_calls
	[ "$KERNEL" = 6.12 ] || check "$1: so do a module's, which the kernel noted" agree calls_in
	check "$1: an instance of any name is set apart" \
		says 0 '^ *other: .*in-the-other' sed '/^# From the boot of the dump/q' all
	check "$1: a probe's events do not get the format of this boot's probe" \
		equal "$(grep -c ' another: ' all)" 0
	ptconvert extract live1.elf -o extract >/dev/null 2>&1
	check "$1: an extract has both boots" same_lines <(ptconvert show extract 2>/dev/null) all
	ptconvert export --to tracefs live1.elf -o tracing >/dev/null 2>&1
	check "$1: so has the export to tracefs" \
		says 0 'vfs_open' restored tracing/previous-boot tracing/previous-boot/instances/ptsnap/per_cpu/cpu*/trace_pipe_raw
	[ "${KEEP-}" ] || rm live1.elf
}

if [ "${SOAK-}" ]; then
	crash reset
	convert last-crash
	check_last_crash reset
	check "reset: the events that have no format are counted" grep 'have no format' last-crash.log
	set -- unmoved --append nokaslr
else
	set -- panic
fi
crash "$@"
check "$1: last-crash converts whole, on another machine" converts_whole last-crash
check_last_crash "$1"
check "$1: a module's functions have the first boot's names" agree calls_in
check "$1: the formats of a module's event and of a probe are the first boot's" has_saved_formats
check "$1: switches read as the first boot printed them" agree texts_of sched_switch
check "$1: the crashing task is named" grep -E '^ *sh-[0-9]+ .*sysrq_handle_crash' shown
check "$1: events and PT's calls are on one clock" is_on_one_clock
check "$1: the first boot's snapshot has its events" says 0 before-the-snapshot ptconvert show first.snapshot
check_vmcore "$1"
