# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Most checks run in the guest; here are those that need the host's tools.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" "${QUICK_KERNEL[@]}" --timeout 600
cd "$DIR" || exit

# Our notes but the PT, which decoding checks, and the vDSO, which is public.
our_notes()
{
	forge trailer-as-segment <"$1" >"$1.notes"
	readelf -nW "$1.notes" | sed -n 's/.*PTSNAP.*description data://p' |
		awk '!($7 == "18" && $17 == "00") && !/7f 45 4c 46/'
}

# How many of their aligned words are in the kernel's half, and not a pair of -1s.
kernel_addresses()
{
	awk '{
		for (i = 1; i + 7 <= NF; i += 8)
			n += $(i + 7) $(i + 6) == "ffff" && $(i + 3) $(i + 2) != "ffff"
	} END { print NR ? n : "no notes" }'
}

check "a user's core decodes whole, so its PT is all in user space" \
	converts_whole user-core --all
check "the other notes of a user's core hold no kernel address" \
	equal "$(our_notes user-core | kernel_addresses)" 0
check "the notes of a user's perffs file hold no kernel address" \
	equal "$(our_notes user-file | kernel_addresses)" 0
check "the search for kernel addresses finds them in root's trace of a CPU" \
	within 1 "$(our_notes cpu-file | kernel_addresses)" 100000

starts_at_the_exec()
{
	converts_whole demoted-core --all && entered demoted-core.d/trace.dat >demoted.calls &&
		grep -x crash_here demoted.calls && ! grep -E 'setresuid|execvp' demoted.calls
}

check "what ran as root is not in the core of the user that it became" starts_at_the_exec

# execs_seen CORE: in how many calls to execl() its trace shows the old program.
execs_seen()
{
	ptconvert calls --all "$1" | grep -c ' execl()'
}

check "a program that is not dumpable leaves no trace in the core of the next" \
	equal "$(reported undumpable-core .fault.function) $(execs_seen undumpable-core)" "crash_here 0"
check "a dumpable program's trace goes on through its exec" within 1 "$(execs_seen dumpable-core)" 2

# How many of the three programs that the task ran are named in its core.
programs_named()
{
	ptconvert info "$1" | grep -cE ' /(usr/)?bin/(busybox|ptsnap|victim)'
}

check "a program that starts in a new mount namespace has no trace or path from before it" \
	equal "$(reported contained-core .fault.function) $(programs_named contained-core)" "crash_here 1"
if [ -e overlay-core ]; then
	check "a program on overlayfs is known only by the path that it ran as" \
		equal "$(ptconvert info overlay-core | grep -o ' /[^ ]*walk ' | sort -u | xargs)" /container/walk
else
	skip "a program on overlayfs" "the rig's kernel has no such driver; remove it from the cache"
fi
