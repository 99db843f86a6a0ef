# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Most checks run in the guest; here are those that need the host's tools.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" "${QUICK_KERNEL[@]}" --timeout 600
cd "$DIR" || exit

# Our notes but the PT, which decoding checks, and the vDSO, which is public.
our_notes()
{
	readelf -nW "$1" | sed -n 's/.*PTSNAP.*description data://p' |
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
