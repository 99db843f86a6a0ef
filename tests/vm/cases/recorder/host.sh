# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Most checks run in the guest; here are those that need the host's tools.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --timeout 600
cd "$DIR" || exit

# Our notes, as hexadecimal bytes.
our_notes()
{
	readelf -nW "$1" | sed -n 's/.*PTSNAP.*description data://p'
}

# A kernel pointer ends in ff ff, and its sixth byte is at least 80.  The vDSO is
# code, full of such bytes, and the one note of its size.
has_no_kernel_address()
{
	our_notes "$1" | grep -v '7f 45 4c 46' >"$1.notes"
	[ -s "$1.notes" ] && awk '{
		for (i = 1; i + 7 <= NF; i += 8)
			if ($(i + 7) == "ff" && $(i + 6) == "ff" && $(i + 5) ~ /^[89a-f]/ &&
			    $(i + 3) != "ff" && !($17 == "00" && $7 == "18"))
				exit 1
	}' "$1.notes"
}

# Every packet with an address in it is in user space, or decoding would fail.
check "a user's core decodes whole" converts_whole user-core --all
check "its notes hold no kernel address" has_no_kernel_address user-core
check "nor do those of a user's perffs file" has_no_kernel_address user-file

starts_at_the_exec()
{
	converts_whole demoted-core --all && entered demoted-core.d/trace.dat >demoted.calls &&
		grep -x crash_here demoted.calls && ! grep -E 'setresuid|execvp' demoted.calls
}

check "what ran as root is not in the core of the user that it became" starts_at_the_exec
