# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# What every test script uses, on the host or in a guest.  Each check prints
# one line, "ok - NAME", "not ok - NAME" or "skip - NAME: WHY".

# check NAME COMMAND...: its output is shown only if it fails.
check()
{
	check_name=$1
	shift
	check_log=$(mktemp)
	if "$@" >"$check_log" 2>&1; then
		echo "ok - $check_name"
	else
		echo "not ok - $check_name"
		tail -n 25 "$check_log" | cut -c1-1500 | sed 's/^/#   /'
	fi
	rm -f "$check_log"
}

skip()
{
	echo "skip - $1: $2"
}

# equal ACTUAL EXPECTED
equal()
{
	[ "$1" = "$2" ] && return
	printf 'got:      %s\nexpected: %s\n' "$1" "$2"
	return 1
}

# within LOW NUMBER HIGH
within()
{
	[ "$2" -ge "$1" ] && [ "$2" -le "$3" ] && return
	echo "$2 is not from $1 to $3"
	return 1
}

# says STATUS PATTERN COMMAND...: it exits so, and prints something that matches.
says()
{
	says_status=$1 says_pattern=$2
	shift 2
	says_output=$("$@" 2>&1)
	equal "$?" "$says_status" &&
		printf '%s\n' "$says_output" | grep -E -- "$says_pattern" >/dev/null && return
	printf '%s\nwanted: %s\n' "$says_output" "$says_pattern"
	return 1
}

# same_lines FILE FILE: they are equal, and not because both are empty.
same_lines()
(
	copies=$(mktemp -d)
	trap 'rm -r "$copies"' EXIT
	# They may be pipes.
	cat "$1" >"$copies/got" && cat "$2" >"$copies/expected" && cd "$copies" || exit
	[ -s got ] && cmp got expected && exit
	wc -l got expected
	diff got expected | head -n 10
	exit 1
)

# eventually COMMAND...: it succeeds within half a minute.
eventually()
{
	for _ in $(seq 150); do
		"$@" >/dev/null 2>&1 && return
		sleep 0.2
	done
	"$@"
}

# The numbers of the system calls in which the tests' programs wait.
# shellcheck disable=SC2034 # for the scripts that source this
SYS_WRITE=1 SYS_PAUSE=34 SYS_CLOCK_NANOSLEEP=230

# is_blocked_in PID SYSCALL THREADS: the process has that many threads, all in that system call.
is_blocked_in()
{
	equal "$(cat /proc/"$1"/task/*/syscall | cut -d' ' -f1 | uniq -c | xargs)" "$3 $2"
}
