# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Running the manual's examples as they are written.  Set TOP to the checkout.
#
# In a "console" block, or between a man page's .EX and .EE, a line that starts with
# "$ " is a command, and the lines after it are parts of its output, in order.  Any
# other block whose first line is "# /PATH" is a file to write.

# as_markdown PAGE
# shellcheck disable=SC2016 # the backquotes are Markdown's
as_markdown()
{
	case $1 in
	*.md) cat "$TOP/Documentation/$1" ;;
	*) sed -E 's/^\.S[HS]/##/; s/^\.EX/```console/; s/^\.EE/```/; s/\\-/-/g'"; s/\\\\\(aq/'/g" \
		"$TOP/Documentation/man/$1" ;;
	esac
}

# steps_of PAGE HEADING: lines of "run COMMAND", "see TEXT", "create PATH" and "add TEXT".
steps_of()
{
	as_markdown "$1" | awk -v heading="^#+ $2" '
		/^```/ { block = substr($0, 4); path = ""; next }
		!block && /^#+ / { wanted = $0 ~ heading }
		!block || !wanted { next }
		block == "console" { print (sub(/^\$ /, "") ? "run" : "see"), $0; next }
		path { print "add", $0; next }
		/^# \// { path = $2; print "create", path }'
}

# script_of PAGE HEADING: the commands alone, for a guest that has no bash.
script_of()
{
	echo set -e
	steps_of "$@" | sed -n 's/^run //p' | grep . || echo false
}

# Addresses, offsets, times, thread ids and spacing differ from run to run.
without_accidents()
{
	sed -E 's/\b(0x)?0*[57][0-9a-f]{11}\b/ADDRESS/g; s/\+0x[0-9a-f]+/+OFFSET/g
		s/[0-9]+\.[0-9]{3,}/TIME/g; s/tid ?[0-9]+/TID/g; s/[[:space:]]+/ /g'
}

# shows FILE STATUS TEXT...: a command may die by a signal only if the manual shows that.
shows()
{
	local rest text

	cat "$1"
	(($2 == 0 || ($2 > 128 && $# > 2))) || { echo "its status was $2" && return 1; }
	rest=$(without_accidents <"$1")
	for text in "${@:3}"; do
		text=$(without_accidents <<<"$text")
		[[ $rest == *"$text"* ]] || { echo "it lacks: $text" && return 1; }
		rest=${rest#*"$text"}
	done
}

# A person would give systemd the moment that it takes to store a core.
no_core_is_being_stored()
{
	[ ! -d /run/systemd/system ] || [ ! "$(systemctl list-units --no-legend 'systemd-coredump@*')" ]
}

# follow PAGE HEADING: do what the sections whose headings start so say, in this shell.
follow()
{
	local steps step command path output status expected

	mapfile -t steps < <(steps_of "$@")
	[ ${#steps[@]} != 0 ] || check "$1 has examples under $2" false
	output=$(mktemp)
	for step in "${steps[@]}" end; do
		if [ "${command-}" ] && [[ $step != see\ * ]]; then
			check "$1: $command" shows "$output" "$status" "${expected[@]}"
			command=
		fi
		case $step in
		create\ *) path=${step#* } && install -D -m 644 /dev/null "$path" ;;
		add\ *) echo "${step#* }" >>"$path" ;;
		'see ...') ;;
		see\ *) expected+=("${step#* }") ;;
		run\ *)
			command=${step#* } expected=()
			eval "$command" >"$output" 2>&1 </dev/null
			status=$?
			((status < 128)) || eventually no_core_is_being_stored
			;;
		esac
	done
	rm "$output"
}
