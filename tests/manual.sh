# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Functions that run the manual's examples as they are written.  Set TOP to the checkout.
#
# In a "console" block, or between a man page's .EX and .EE, a line that starts with
# "$ " is a command, and the lines after it must appear in its output, in order.  A
# line of "..." is ignored.  Any other block whose first line is "# /PATH" is a file to write.

# as_markdown PAGE: print a page, with a man page's headings and examples in Markdown.
# shellcheck disable=SC2016 # the backquotes are Markdown's
as_markdown()
{
	case $1 in
	*.md) cat "$TOP/Documentation/$1" ;;
	*) sed -E 's/^\.S[HS]/##/; s/^\.EX/```console/; s/^\.EE/```/; s/\\-/-/g'"; s/\\\\\(aq/'/g" \
		"$TOP/Documentation/man/$1" ;;
	esac
}

# steps_of PAGE HEADING: print the examples under each heading that starts with the pattern
# HEADING, as lines of "run COMMAND", "see OUTPUT", "create PATH" and "add LINE" (to that file).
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

# script_of PAGE HEADING: print only those examples' commands, as a script for a guest that
# has no bash.  The script fails if there are none.
script_of()
{
	echo set -e
	steps_of "$@" | sed -n 's/^run //p' | grep . || echo false
}

# Addresses, offsets, times, thread ids and spacing differ from run to run, so mask them.
mask_varying()
{
	sed -E 's/\b(0x)?0*[57][0-9a-f]{11}\b/ADDRESS/g; s/\+0x[0-9a-f]+/+OFFSET/g
		s/[0-9]+\.[0-9]{3,}/TIME/g; s/tid ?[0-9]+/TID/g; s/[[:space:]]+/ /g
		s/\((certain|likely)\)/(SURE)/'
}

# shows FILE STATUS TEXT...: a command's output, in FILE, has each TEXT in order, and its exit
# STATUS is 0.  Death by a signal passes too, if the manual shows some output for the command.
shows()
{
	local rest text

	cat "$1"
	(($2 == 0 || ($2 > 128 && $# > 2))) || { echo "its status was $2" && return 1; }
	rest=$(mask_varying <"$1")
	for text in "${@:3}"; do
		text=$(mask_varying <<<"$text")
		[[ $rest == *"$text"* ]] || { echo "it lacks: $text" && return 1; }
		rest=${rest#*"$text"}
	done
}

# systemd-coredump stores a core after the process has died, so the next command must wait.
no_core_is_being_stored()
{
	[ ! -d /run/systemd/system ] || [ ! "$(systemctl list-units --no-legend 'systemd-coredump@*')" ]
}

# follow PAGE HEADING: run the steps of steps_of in this shell, with a check for each command.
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
