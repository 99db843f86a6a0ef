# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The rig's cache: things that are slow to fetch or build, kept outside the
# checkout and shared by all checkouts.

CACHE=${PTSNAP_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ptsnap}

say()
{
	printf 'rig: %s\n' "$*" >&2
}

# The rig's own failures have a status that scripts do not normally use.
die()
{
	say "$@"
	exit 125
}

# digest FILE...: a short name for the contents of some files.
digest()
{
	cat "$@" | sha256sum | cut -c1-12
}

# wait_for_all PID...: wait for every one of those jobs, and fail if any did.
wait_for_all()
{
	local pid status=0

	for pid; do
		wait "$pid" || status=$?
	done
	return "$status"
}

# await PID LOG: wait for a job, with a sign of life every half minute.
await()
{
	local start=$SECONDS next=30

	while kill -0 "$1" 2>/dev/null; do
		sleep 0.2
		if ((SECONDS - start >= next)); then
			say "  ${next}s: $(tail -n 1 "$2" | cut -c1-64)"
			next=$((next + 30))
		fi
	done
	wait "$1"
}

# cached NAME WHAT FUNCTION [ARG...]: print the path of cache entry NAME.  If
# there is none, FUNCTION first makes it, in the entry's empty directory.  An
# entry counts only once it is stamped, so an interrupted build starts again.
cached()
{
	local dir=$CACHE/$1 what=$2

	shift 2
	mkdir -p "$CACHE"
	(
		flock 9
		[ ! -e "$dir/.done" ] || exit 0
		say "$what"
		rm -rf "$dir"
		mkdir "$dir"
		# A subshell would ignore "set -e" wherever a caller tests our status.
		# shellcheck disable=SC2016 # the inner shell expands these
		TOP=$TOP bash -ec '. "$TOP/tests/vm/lib/rig.sh"; cd "$0"; "$@"; touch .done' \
			"$dir" "$@" >"$dir.log" 2>&1 </dev/null &
		if ! await $! "$dir.log"; then
			tail -n 20 "$dir.log" >&2
			die "that failed; all of its output is in $dir.log"
		fi
	) 9>"$dir.lock" || exit
	echo "$dir"
}
