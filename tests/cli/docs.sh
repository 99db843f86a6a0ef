# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The manual names everything that the product offers, and its examples run.  Most that
# need PT, root or a whole vmcore are run by "make check-debian".

# shellcheck source=tests/manual.sh
. "$TOP/tests/manual.sh"
MANUAL=$TOP/Documentation

# all_in FILE WORD...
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

# flags_in: of a --help's table or a man page's tags, each long flag and each letter.
flags_in()
{
	grep -E '^ *-' | sed 's/[<>]//g; s/; also / /' | grep -oE -- '(^| )(--[a-z][-a-z0-9:._]*|-[a-zA-Z]\b)' |
		tr -d ' ' | sort -u
}

commands_of()
{
	"$1" --help | sed -n '/^examples:/q; s/^  \([a-z]\+\) .*/\1/p'
}

# has_the_flags PAGE: those of the help on stdin, and no other.
has_the_flags()
{
	same_lines <(entries_of "$1" | flags_in) <(flags_in)
}

# has_entries PAGE WORD...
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
check "and its flags are those of --help" has_the_flags ptsnap.1 < <(ptsnap --help && echo -h --help -V --version)
check "ptconvert(1) has every command" has_entries ptconvert.1 "${converter[@]}"
check "and its flags are those of each --help" has_the_flags ptconvert.1 < <(converters_help && echo -h --help -V --version)
for tool in ptdump ptxed; do
	check "so are those of ptconvert-$tool(1)" has_the_flags ptconvert-$tool.1 < <(ptconvert $tool --help)
done

links_lead_somewhere()
{
	local page link file heading status=0

	for page in "$TOP/README.md" "$MANUAL"/*.md; do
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

# Where there is no dump, a command that is well formed fails with 1, and any other with 2.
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

check "ptconvert takes each example of it, in --help and the manual" examples_are_accepted
for command in '' "${converter[@]}"; do
	check "ptconvert $command --help has examples" says 0 '^  .*ptconvert ' ptconvert ${command:+"$command"} --help
done

xz -dc "$TOP/tests/samples/v1/core.xz" >core
xz -dc "$TOP/tests/samples/v1/walk.xz" >walk
follow ptconvert.1 'A core'
follow ptconvert-ptdump.1 EXAMPLES
follow ptconvert-ptxed.1 EXAMPLES
follow intel.md Intel
if lldb=$(command -v lldb-22); then
	ln -s "$lldb" lldb
	PATH=$PWD:$PATH follow perf.md lldb
else
	skip "perf.md's example of lldb" "lldb-22 is not installed"
fi

# headings_with_examples PAGE
headings_with_examples()
{
	as_markdown "$1" | awk '/^```/ { block = !block } !block && sub(/^#+ /, "") { heading = $0 }
		/^```console/ { print heading }' | uniq
}

# followed_in PAGE: the start of each heading that some suite follows.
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

check "some suite runs each example" equal "$(examples_that_nothing_runs)" ""

echo 'killed by SIGSEGV' >output
check "an example that prints something else would fail" says 1 lacks shows output 0 'killed by SIGBUS'
check "and so would one that fails" says 1 status shows output 3
