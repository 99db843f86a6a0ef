# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# What "make install" leaves: the commands, the module's source, the gdb commands and
# completion.  The packages and the units are for "make check-debian".

ROOT=$PWD/stage/opt/pt

in_top()
{
	env -u MAKEFLAGS -u MFLAGS make -s -C "$TOP" DESTDIR="$PWD/stage" PREFIX=/opt/pt KDIR=/nonexistent "$@"
}

# The compiler, given only the installed source, finds each of the module's own files.
source_is_whole()
(
	cd "$ROOT"/src/ptsnap-"$(ptsnap --version | cut -d' ' -f2)" || exit
	grep -x 'PACKAGE_VERSION="[0-9.]*"' dkms.conf && ls Kbuild module/compat/probe.sh &&
		same_lines <(find module kernel/include -name '*.[ch]' | sort) \
			<(cd "$TOP" && find module kernel/include -name '*.[ch]' ! -name features.h ! -name '*.mod.c' | sort)
)

units_run_what_is_there()
{
	grep -ho '/opt/pt/[^ ]*' "$ROOT"/lib/systemd/system/* | sed 's/^/stage/' | xargs -r ls | grep report-crashes
}

check "make install needs no kernel headers" in_top install
check "make install writes only under DESTDIR and PREFIX" \
	equal "$(find stage ! -type d ! -path 'stage/opt/pt/*')" ""
check "no installed file names DESTDIR, or has a placeholder left in it" \
	equal "$(grep -rlIE "$PWD|@(PREFIX|VERSION)@" stage)" ""
check "the units run what is installed" units_run_what_is_there
check "the module's installed source is whole" source_is_whole
check "the installed ptxed leads to ptconvert" \
	says 0 '^ptxed ' "$ROOT/libexec/ptsnap/ptxed" --version

PATH=$ROOT/bin:$PATH
for sample in core walk vmcore; do
	xz -dc "$TOP/tests/samples/v1/$sample.xz" >$sample
done

# in_gdb PROGRAM CORE COMMAND
in_gdb()
{
	gdb -q -batch -nx -x "$ROOT/share/gdb/python/gdb/command/ptsnap.py" -ex "$3" "$1" ${2:+"$2"}
}

# The stack is sound, so gdb's own backtrace is the truth.
backtraces_agree()
{
	local frames='s/^\(#[0-9]*\) *\(0x[0-9a-f]* in \)\?\([a-z_]*\) (.*/\1 \3/p'

	same_lines <(in_gdb "$1" "$2" pt-backtrace | sed -n "$frames" | sort -u) \
		<(in_gdb "$1" "$2" backtrace | sed -n "$frames" | sort -u)
}

mkdir 'odd place' elsewhere
cp core "odd place/it's a core"
mv walk elsewhere/renamed
check "pt-backtrace agrees with gdb's, and finds the program where gdb did" \
	backtraces_agree elsewhere/renamed "odd place/it's a core"
mv elsewhere/renamed walk
mkdir $'caf\xe9' café
for place in $'caf\xe9' café; do
	cp core "$place" && cp walk "$place/$place"
	for locale in C.UTF-8 C; do
		LC_ALL=$locale check "pt-backtrace takes the path $(LC_ALL=C printf %q "$place") in the locale $locale" \
			backtraces_agree "$place/$place" "$place/core"
	done
done
check "pt-backtrace takes a count" says 0 '^\(More frames' in_gdb walk core 'pt-backtrace 1'
check "pt-calls lists the last calls" says 0 'crash_here\(\) \{' in_gdb walk core pt-calls
check "pt-calls refuses a bad count" says 1 'Give a number' in_gdb walk core 'pt-calls --all'
check "pt-calls with no core says what to do" says 1 'No core is open' in_gdb walk '' pt-calls
chmod +x walk
gdb -q -batch -nx -ex starti -ex 'gcore untraced' walk >/dev/null 2>&1
check "pt-backtrace on a core with no trace says why" \
	says 1 '^ptconvert: .*untraced' in_gdb walk untraced pt-backtrace

# completes LINE WORDS: what the Tab key offers at its end.
completes()
(
	local COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDS COMP_CWORD COMPREPLY=()

	set +uo pipefail
	read -ra COMP_WORDS <<<"$1"
	[[ $1 != *' ' ]] || COMP_WORDS+=('')
	COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
	# shellcheck disable=SC1090,SC1091 # not ours, and linted by itself
	. /usr/share/bash-completion/bash_completion && . "$ROOT/share/bash-completion/completions/${1%% *}"
	"_${1%% *}" "${1%% *}" 2>/dev/null
	equal "$(printf '%s\n' "${COMPREPLY[@]}" | sort -u | xargs)" "$2"
)

offers_every_flag()
{
	local flag command offered

	for flag in $(ptsnap --help | grep -oE '^ +(-., )?--[a-z-]+' | grep -oE -- '--.*'); do
		offered=
		for command in record stop snapshot; do
			! completes "ptsnap $command $flag" "$flag" || offered=yes
		done
		[ "$offered" ] || return
	done
}

check "Tab offers ptconvert's commands" completes 'ptconvert in' 'info insns'
check "Tab offers files" completes 'ptconvert report vm' vmcore
check "Tab offers only the command's own flags" completes 'ptconvert calls --c' '--count --cpu'
check "Tab offers the formats of export" completes 'ptconvert export --to p' 'perf perfetto'
check "Tab offers ptdump's flags" completes 'ptconvert ptdump --no-t' '--no-tcal --no-timing'
check "Tab offers ptsnap's commands" completes 'ptsnap st' 'status stop'
check "Tab offers every flag of ptsnap's" offers_every_flag
check "Tab offers a command to record" completes 'ptsnap record -m 64 -- ptconv' ptconvert

# As kdump-tools and Fedora's kdump leave them, and as another user might.
mkdir -p crash/{debian,fedora,untraced,unfinished,shared}
chmod 755 crash/*
chmod 777 crash/shared
gzip <vmcore >crash/debian/dump.202601010000.gz
cp vmcore crash/fedora
cp vmcore crash/shared
cp vmcore crash/unfinished/dump-incomplete
echo rubbish >crash/untraced/vmcore
ln -s ../odd\ place crash/link
cp vmcore 'odd place'

# It would take this machine's own last crash.
if [ -e /sys/kernel/perf/last-crash ]; then
	skip "report-crashes" "perffs holds a real crash"
else
	check "report-crashes runs" "$ROOT/libexec/ptsnap/report-crashes" crash
	check "report-crashes reports only on whole dumps in our own directories" equal \
		"$(find crash 'odd place' -name '*ptsnap-report*' -perm 600 | cut -d/ -f2 | sort | xargs)" 'debian fedora untraced'
	check "report-crashes writes ptconvert's report" \
		same_lines crash/fedora/ptsnap-report.txt <(ptconvert report crash/fedora/vmcore 2>&1)
	check "report-crashes says why a dump has no report" \
		grep 'not a dump' crash/untraced/ptsnap-report.txt
	check "a second run of report-crashes does nothing" \
		equal "$("$ROOT/libexec/ptsnap/report-crashes" crash 2>&1)" ""
	: >crash/fedora/ptsnap-report.txt
	check "report-crashes writes again a report that never reached the disk" \
		says 0 '^wrote crash/fedora' "$ROOT/libexec/ptsnap/report-crashes" crash
fi

check "make uninstall succeeds" in_top uninstall
check "make uninstall leaves no file" equal "$(find stage ! -type d)" ""
