# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The manual names everything that the product offers, its links and paths exist, and its
# examples run.  "make check-debian" runs most examples that need PT, root or a whole vmcore.

# shellcheck source=tests/manual.sh
. "$TOP/tests/manual.sh"
MANUAL=$TOP/Documentation

# all_in PAGE WORD...: the page contains each word.  Fails if given fewer than two words.
all_in()
{
	local word

	[ $# -gt 2 ] || return
	for word in "${@:2}"; do
		grep -qF -- "$word" "$MANUAL/$1" || { echo "$1 lacks $word" && return 1; }
	done
}

# entries_of PAGE: the tag of each entry in a man page, as plain text.
entries_of()
{
	sed -nE '/^\.T[PQ]/ { n; s/^\.[A-Z]+ //; s/\\f[BIR]|"//g; s/\\-/-/g; p }' "$MANUAL/man/$1"
}

# flags_in: list the long and short flags in the --help text or man page tags on stdin.
flags_in()
{
	grep -E '^ *-' | sed 's/[<>]//g; s/; also / /' | grep -oE -- '(^| )(--[a-z][-a-z0-9:._]*|-[a-zA-Z]\b)' |
		tr -d ' ' | sort -u
}

# commands_of TOOL: list the commands in its --help.
commands_of()
{
	"$1" --help | sed -n '/^examples:/q; s/^  \([a-z]\+\) .*/\1/p'
}

# has_the_flags PAGE: the man page has exactly the flags of the --help text on stdin.
has_the_flags()
{
	same_lines <(entries_of "$1" | flags_in) <(flags_in)
}

# has_entries PAGE WORD...: the man page has an entry for each word.  Fails as all_in does.
has_entries()
{
	local word

	[ $# -gt 2 ] || return
	for word in "${@:2}"; do
		grep -qE "^$word( ?=| |$)" <(entries_of "$1") || { echo "$1 lacks $word" && return 1; }
	done
}

mapfile -t notes < <(grep -oE 'NT_PTSNAP_[A-Z]+' "$TOP/kernel/include/uapi/linux/ptsnap.h")
mapfile -t parameters < <(sed -n 's/^MODULE_PARM_DESC(\([a-z_]*\),.*/\1/p' "$TOP"/module/{,*/}*.c)
mapfile -t units < <(cd "$TOP/userspace/dist/systemd" && grep -lF '[Install]' -- *)
mapfile -t recorder < <(commands_of ptsnap)
mapfile -t converter < <(commands_of ptconvert)

# Print the --help of ptconvert and of its commands, except ptdump and ptxed.
converters_help()
{
	local command

	for command in '' "${converter[@]}"; do
		[[ $command == pt* ]] || ptconvert ${command:+"$command"} --help
	done
}

check "format.md has every note" all_in format.md "${notes[@]}"
check "ptsnap(4) has every module parameter" has_entries ptsnap.4 "${parameters[@]}"
check "ptsnap(1) has every command and unit" has_entries ptsnap.1 "${recorder[@]}" "${units[@]}"
check "ptsnap(1) has the flags of ptsnap --help" \
	has_the_flags ptsnap.1 < <(ptsnap --help && echo -h --help -V --version)
check "ptconvert(1) has every command" has_entries ptconvert.1 "${converter[@]}"
check "ptconvert(1) has the flags of each command's --help" \
	has_the_flags ptconvert.1 < <(converters_help && echo -h --help -V --version)
for tool in ptdump ptxed; do
	check "ptconvert-$tool(1) has the flags of ptconvert $tool --help" \
		has_the_flags ptconvert-$tool.1 < <(ptconvert $tool --help)
done

links_lead_somewhere()
{
	local page link file heading status=0

	for page in "$TOP"/{README,CHANGELOG}.md "$MANUAL"/*.md; do
		while read -r link; do
			file=${link%%#*} heading=${link#"$file"}
			[ "$file" ] && file=$(dirname "$page")/$file || file=$page
			[ -e "$file" ] && { [ ! "$heading" ] ||
				sed -n 's/^#\+ /#/p' "$file" | tr 'A-Z ' 'a-z-' | tr -cd '#a-z0-9_\n-' |
				grep -xF -- "$heading" >/dev/null; } && continue
			echo "${page##*/}: $link"
			status=1
		done < <(grep -oE '\]\([^):]+\)' "$page" | tr -d ']()')
	done
	return $status
}

check "every link in the manual leads to a page and a heading" links_lead_somewhere

# paths_in FILE: list the source files and folders that it names in backquotes.
# shellcheck disable=SC2016 # the backquotes are Markdown's
paths_in()
{
	grep -oE '`[^`]+`' "$1" | tr -d '`' | grep -E '^[a-zA-Z][-a-zA-Z0-9_./]*$' |
		grep -E '/|\.([ch]|sh|py)$' | sort -u
}

# paths_exist FILE: it names some paths, and each is the end of a path in the source tree.
# A page may leave out the leading folders, as in "calls/stack.c".
paths_exist()
{
	local tree path count=0 status=0

	tree=$(cd "$TOP" && find . \( -name .git -o -path ./build \) -prune -o \
		-type d -printf '%p\n%p/\n' -o -print)
	while read -r path; do
		count=$((count + 1))
		grep -qE "/${path//./\\.}\$" <<<"$tree" && continue
		echo "${1##*/} names $path, which does not exist"
		status=1
	done < <(paths_in "$1")
	within 1 $count 1000 && return $status
}

for page in architecture.md stacks.md; do
	check "every path that $page names exists" paths_exist "$MANUAL/$page"
done
echo "\`calls/no_such_file.c\` is beside \`calls/stack.c\`." >stale.md
check "the check of paths fails on a file that does not exist" \
	says 1 'names calls/no_such_file.c' paths_exist stale.md

# The examples' files are absent, so each example fails.  Only bad usage points to --help.
examples_are_accepted()
{
	local example count=0

	while read -r example; do
		xargs ptconvert <<<"$example" 2>&1 | grep -F -- "--help'" && echo "in: $example" && return 1
		count=$((count + 1))
	done < <({ converters_help && cat "$TOP/README.md" "$MANUAL"/*.md; } |
		sed -nE 's/^ +(\$ )?ptconvert ([^[|&>#]*)([|&>#].*)?$/\2/p' | grep -vE 'FILE|COMMAND|--sysroot|^calls$')
	within 15 $count 1000
}

check "ptconvert accepts the arguments of each example in its --help and the manual" \
	examples_are_accepted
for command in '' "${converter[@]}"; do
	check "ptconvert ${command:+$command }--help has examples" \
		says 0 '^  .*ptconvert ' ptconvert ${command:+"$command"} --help
done

xz -dc "$TOP/tests/samples/v1/core.xz" >core
xz -dc "$TOP/tests/samples/v1/walk.xz" >walk
follow ptconvert.1 'A core'
follow ptconvert-ptdump.1 EXAMPLES
follow ptconvert-ptxed.1 EXAMPLES
follow intel.md Intel
follow stacks.md 'A worked trace'
if lldb=$(command -v lldb-22); then
	ln -s "$lldb" lldb
	PATH=$PWD:$PATH follow perf.md lldb
else
	skip "perf.md's example for lldb runs" "lldb-22 is not installed"
fi

# headings_with_examples PAGE: list the headings that have a console block under them.
headings_with_examples()
{
	as_markdown "$1" | awk '/^```/ { block = !block } !block && sub(/^#+ /, "") { heading = $0 }
		/^```console/ { print heading }' | uniq
}

# followed_in PAGE: print a pattern for each heading whose examples some suite runs.
followed_in()
{
	grep -rhoE "(follow|script_of) $1( '[^']*'| \"[^\"]*\"| [A-Za-z]+)?" "$TOP/tests" --include='*.sh' |
		sed -E "s/^[^ ]+ [^ ]+ ?//; s/['\"]//g; s/^/^/"
}

examples_that_nothing_runs()
{
	local page

	for page in "$MANUAL"/*.md "$MANUAL"/man/*; do
		headings_with_examples "${page##*/}" | grep -vf <(followed_in "${page##*/}") | sed "s|^|$page: |"
	done
}

check "each example in the manual is run by some suite" equal "$(examples_that_nothing_runs)" ""

echo 'killed by SIGSEGV' >output
check "an example fails if its output differs from the manual's" \
	says 1 lacks shows output 0 'killed by SIGBUS'
check "an example fails if its command exits with an error" says 1 status shows output 3
