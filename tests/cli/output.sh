# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Each command that writes files leaves whole ones or none, as private as the dump.

unpack_samples
chmod 600 core snapshot
export HOME=$PWD
writers=('core --all' 'core --all --file-version 6' 'extract core' 'export --to perf core'
	'export --to perfetto core' 'export --to lldb core' 'export --to tracefs snapshot')

# Whatever is in "out" is a file of "whole", byte for byte, and one of those is missing.
has_no_half_file()
{
	diff -r out whole >differences
	grep -m 1 '^Only in whole' differences && ! grep -v '^Only in whole' differences
}

# starts: an empty "out".  Every run writes to the same path, which some files hold.
starts()
{
	rm -rf out && mkdir out
}

is_private()
{
	starts && rm -rf whole
	ptconvert "$@" -o out/x
	[[ $? == [03] ]] && equal "$(find out/* -perm /077)" "" && mv out whole
}

meets_a_full_disk()
{
	starts && rm -rf small
	# shellcheck disable=SC2016 # the inner shell expands these
	says 1 'cannot write out/x.*No space left.*free some space' unshare -rm sh -c \
		'mkdir small; mount -t tmpfs -o size=8k none out; "$@"; status=$?
		cp -a out/. small; exit $status' sh ptconvert "$@" -o out/x &&
		rmdir out && mv small out && has_no_half_file
}

# meets_a_signal SIGNAL ARGUMENT...: as its first file is about to get its name.  A signal
# that our caller ignores, as a background job does SIGINT, would stay ignored.
meets_a_signal()
{
	starts
	says 0 "terminated with signal $1" env --default-signal gdb -q -nx -batch \
		-ex "handle $1 nostop pass" -ex 'break outfile_commit' -ex run \
		-ex 'shell find out -type f >part' -ex "signal $1" \
		--args "$TOP/build/ptconvert" "${@:2}" -o out/x && grep .part- part && has_no_half_file
}

# shellcheck disable=SC2086 # each is a list of words
for writer in "${writers[@]}"; do
	check "$writer: the output is as private as the dump" is_private $writer
	if unshare -rm true 2>/dev/null; then
		check "$writer: a full disk leaves no half file" meets_a_full_disk $writer
	else
		skip "$writer, on a full disk" "this machine lets no user mount a tmpfs"
	fi
	check "$writer: Ctrl-C leaves no half file" meets_a_signal SIGINT $writer
done
for signal in SIGPIPE SIGHUP SIGTERM; do
	check "$signal leaves no half file" meets_a_signal $signal export --to tracefs snapshot
done

ends_quietly()
{
	env --default-signal ptconvert "$@" 2>errors | head -n 1
	equal "${PIPESTATUS[0]} $(<errors)" '141 '
}

for command in 'insns core --all' 'calls core --all' 'packets core --all' 'show snapshot' 'report core' \
	'info core --json'; do
	# shellcheck disable=SC2086 # a list of words
	check "$command: a full disk is an error" says 1 'cannot write to standard output' \
		sh -c '"$@" >/dev/full' sh ptconvert $command
done
check "a listing ends quietly when its reader does" ends_quietly insns core --all

# gives_the_same_alone FILE OPTION...
gives_the_same_alone()
{
	rm -rf alone.d together.d
	ptconvert "$@" -j 1 -o alone.d
	ptconvert "$@" -j 8 -o together.d
	[ -s alone.d/trace.dat ] && diff -r alone.d together.d
}

check "two CPUs' streams convert the same with any number of threads" gives_the_same_alone last-crash
