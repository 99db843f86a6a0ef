# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# No output destroys an input, somebody else's file, a link, a FIFO or a device.

unpack_samples
export HOME=$PWD
S=$PWD
ptconvert export --to perf core -o recording >/dev/null 2>&1
# A kernel's export to perf is a directory.  This one's trace is a PSB+ and six branches.
mkdir -p kernel/kcore_dir
printf '\x02\x82%.0s' {1..8} | cat - <(printf '\x99\x01\x7d\0\0\0\x81\xff\xff\x02\x23\x80') |
	forge perf-unmapped >kernel/data
echo '.fill 64, 1, 0x74' | as -o branches.o
ld -Ttext=0xffffffff81000000 -e 0 -o kernel/kcore_dir/kcore branches.o
# Each with the default name of an output of its.
writers=("trace.dat $S/core" "tid147.pt $S/core" "ptsnap.extract extract $S/core"
	"perf.data export --to perf $S/core" "perf.data export --to perf $S/kernel"
	"trace.pftrace export --to perfetto $S/core" "lldb-trace export --to lldb $S/core"
	"lldb-trace/module0 export --to lldb $S/core")

# afresh COMMAND...: in an empty directory.
afresh()
(
	cd "$(mktemp -d "$S/case-XXXXXX")" && "$@"
)

succeeds()
{
	ptconvert "$@"
	[[ $? == [03] ]]
}

# keeps_foreign NAME ARGUMENT...: however often it runs, and without piling up its own.
keeps_foreign()
{
	mkdir -p "$(dirname "$1")" && echo first >"$1" && echo second >"$1.old" &&
		succeeds "${@:2}" && succeeds "${@:2}" && succeeds "${@:2}" &&
		equal "$(cat "$1.old" "$1.old.1" | xargs)" 'second first' && [ ! -e "$1.old.3" ]
}

# follows_no_link NAME ARGUMENT...
follows_no_link()
{
	local target

	mkdir -p "$(dirname "$1")" victims && echo precious >victims/file
	for target in victims victims/file victims/absent; do
		rm -rf "$1" && ln -s "$PWD/$target" "$1" && succeeds "${@:2}" && [ ! -L "$1" ] || return
	done
	equal "$(ls victims) $(<victims/file)" 'file precious'
}

# shellcheck disable=SC2086 # each is a list of words
for writer in "${writers[@]}"; do
	check "${writer//$S\//}: other people's files are kept" afresh keeps_foreign $writer
	check "${writer//$S\//}: a link there is not followed" afresh follows_no_link $writer
done

keeps_a_file_changed_in_place()
{
	succeeds "$S/core" -o . && echo precious >trace.dat && succeeds "$S/core" -o . &&
		equal "$(<trace.dat.old)" precious
}

check "our output is somebody else's once they have overwritten it" \
	afresh keeps_a_file_changed_in_place

# spares NAME SAMPLE STATUS ARGUMENT...: NAME, a copy of SAMPLE, survives two runs.
spares()
{
	install -D "$S/$2" "$1" || return
	for _ in 1 2; do
		says "$3" '^Wrote|the input' ptconvert "${@:4}" && cmp "$S/$2" "$1" || return
	done
}

spares_under_other_names()
{
	cp "$S/core" core && ln core hard && ln -s core soft || return
	# shellcheck disable=SC2094 # that is the test
	says 1 'the input' ptconvert export --to perf core -o hard && says 1 'the input' ptconvert export --to perf core -o soft &&
		says 1 'the input' ptconvert extract - -o core <core &&
		says 1 'the input' sh -c 'ptconvert extract core -o - >>core' &&
		ln -s core trace.dat && says 1 'the input' ptconvert trace.dat && cmp "$S/core" core
}

spares_a_directory()
{
	succeeds export --to perf "$S/kernel" && cp -r perf.data copy &&
		succeeds export --to perf perf.data &&
		says 1 'the input' ptconvert export --to perf perf.data -o perf.data/ && diff -r copy perf.data
}

export_to_perf=(export --to perf --elf "$S/walk")
check "exporting perf.data leaves it be" afresh spares perf.data recording 0 "${export_to_perf[@]}" perf.data
check "exporting perf.data.old leaves it be" \
	afresh spares perf.data.old recording 0 "${export_to_perf[@]}" perf.data.old
check "converting trace.dat.old leaves it be" afresh spares trace.dat.old core 0 --elf "$S/walk" trace.dat.old
check "a dump with a stream's name stays" afresh spares tid1.pt core 0 --elf "$S/walk" tid1.pt
check "a dump with trace.dat's name stays" afresh spares d/trace.dat core 1 d/trace.dat -o d
check "-o cannot name the dump" afresh spares x core 1 export --to perfetto x -o x
check "-o cannot name a program that is read" afresh spares x walk 1 extract "$S/core" --elf x -o x
check "-o cannot name the dump in another way" afresh spares_under_other_names
check "a perf.data directory is safe from its own export" afresh spares_a_directory

# writes_through FILE ARGUMENT...: each way gives FILE, which "-o plain" made.
writes_through()
{
	succeeds "${@:2}" -o plain && succeeds "${@:2}" -o - | cmp - "$1" &&
		succeeds "${@:2}" -o /dev/stdout >redirected && cmp redirected "$1" && mkfifo fifo || return
	timeout 20 cat fifo >piped &
	succeeds "${@:2}" -o fifo && wait $! && cmp piped "$1" && [ -p fifo ] || return
	ln -s target link && { [ -f plain ] || mkdir target; } || return
	for _ in dangling whole; do
		succeeds "${@:2}" -o link && [ -L link ] && diff -r target plain || return
	done
}

check "a conversion writes through a pipe, a FIFO and a link" afresh writes_through plain/trace.dat "$S/core"
for writer in extract 'export --to perf' 'export --to perfetto'; do
	# shellcheck disable=SC2086 # a list of words
	check "$writer writes through a pipe, a FIFO and a link" afresh writes_through plain $writer "$S/core"
done
if mknod null c 1 3 2>/dev/null && mknod full c 1 7 && echo 2>/dev/null >null; then
	check "a device takes the output" succeeds extract core -o null
	check "a device that is full is an error" says 1 'cannot write full: No space' ptconvert extract core -o full
	check "the devices are still devices" test -c null -a -c full
else
	skip "output to a device" "this user cannot make one"
fi
check "a directory cannot go to standard output" says 2 'is a directory' ptconvert export --to lldb core -o -
check "nor can a kernel's trace for perf" says 1 'becomes a directory' ptconvert export --to perf kernel -o -
check "a terminal is not given the output" says 1 'is a terminal' script -qec 'ptconvert extract core -o -' typescript

moves_streams_aside()
{
	succeeds "$S/core" -o first && succeeds "$S/vmcore" -o second && cp -r first reused &&
		echo mine >reused/tidy.pt && echo another >reused/cpu0.pt && succeeds "$S/vmcore" -o reused &&
		equal "$(cd reused && echo *.pt)" "$(cd second && echo *.pt) tidy.pt" &&
		cmp first/tid147.pt reused/tid147.pt.old && equal "$(<reused/cpu0.pt.old)" another
}

# exports_again FORMAT FIRST SECOND LEFTOVER: what is not set aside is the second crash's alone.
exports_again()
{
	succeeds export --to "$1" "$S/$2" -o reused && mkdir -p "reused/$4" &&
		succeeds export --to "$1" "$S/$3" -o reused && succeeds export --to "$1" "$S/$3" -o new &&
		diff -r -x '*.old' reused new
}

converts_again_in_silence()
{
	succeeds "$S/core" -o d && cp -r d before && equal "$(ptconvert "$S/core" -o d 2>&1 | grep -c kept)" 0 &&
		diff -r before d
}

check "another crash's streams are moved aside" afresh moves_streams_aside
check "an export to lldb is not mixed with an older one" afresh exports_again lldb core vmcore module9
check "an export to tracefs is not mixed with an older one" \
	afresh exports_again tracefs snapshot snapshot instances/other
check "converting one crash twice moves nothing aside" afresh converts_again_in_silence

fails_without_harm()
{
	succeeds "$S/core" && cp -r . ../before-failing &&
		says 1 'File too large' prlimit --fsize=40000 ptconvert "$S/snapshot" && diff -r . ../before-failing
}

check "a failure leaves the older output as it was" afresh fails_without_harm
