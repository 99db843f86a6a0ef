# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# What needs no guest of perf.data, --known-build-ids and the exports.

# shellcheck source=tests/viewers.sh
. "$TOP/tests/viewers.sh"

xzcat "$TOP/tests/samples/v1/core.xz" >core
xzcat "$TOP/tests/samples/v1/walk.xz" >walk
# The same core, of a program with an awkward name.
PROGRAM='/my bin/a, b!'
python3 - "$PROGRAM" <<'END'
import re, struct, sys, zlib
core = bytearray(open("core", "rb").read().replace(b"/usr/bin/walk", sys.argv[1].encode()))
for note in re.finditer(b"PTSNAP\0\0", bytes(core)):
    start, (size,) = note.end(), struct.unpack_from("<I", core, note.start() - 8)
    struct.pack_into("<I", core, start, zlib.crc32(core[start + 4:start + size]))
open("odd", "wb").write(core)
END

ID=00112233445566778899aabbccddeeff
VDSO=0123456789abcdef0123456789abcdef01234567

# gives FILE PATH LIST: both ids, and no complaint.
gives()
{
	equal "$(ptconvert info "$1" --build-ids --known-build-ids "$3" 2>&1 |
		grep -E "^($ID|$VDSO|ptconvert)" | sort -u)" "$ID $2"$'\n'"$VDSO [vdso]"
}

# list_gives FORMAT: for printf, of a list that has both.
list_gives()
{
	# shellcheck disable=SC2059
	printf "$1" >list && gives odd "$PROGRAM" file://list
}

CLEAN="$ID $PROGRAM\\n$VDSO [vdso]\\n"
check "--known-build-ids takes pairs with commas between" \
	gives core /usr/bin/walk "$ID /usr/bin/walk, $VDSO [vdso]"
echo "$VDSO [vdso]" >one
check "--known-build-ids takes a pair and a list together" \
	gives core /usr/bin/walk "file://one,$ID /usr/bin/walk"
check "a build-id list may have a 16-byte id and a path with spaces" list_gives "$CLEAN"
check "a build-id list may have CRLF line ends" list_gives "${CLEAN//\\n/\\r\\n}"
check "a build-id list may have CR line ends, and none at its end" \
	list_gives "$ID $PROGRAM\\r$VDSO [vdso]"
check "a build-id list may have a byte-order mark" list_gives "\\xef\\xbb\\xbf$CLEAN"
check "a build-id list may have blank lines, tabs and indents" \
	list_gives "\\n  $ID\\t$PROGRAM \\n\\t\\n$VDSO \\t [vdso]\\n\\n"
check "a build-id list may be in upper case" list_gives "${ID^^} $PROGRAM\\n${VDSO^^} [vdso]\\n"
check "a build-id list may have perf's line for a file with no id" list_gives "%41s/bin/sh\\n$CLEAN"
check "of two lines for one path in a build-id list, the later counts" \
	list_gives "$VDSO $PROGRAM\\n$CLEAN"
# shellcheck disable=SC2059
printf "$CLEAN" | iconv -t UTF-16 >wide
check "a build-id list may be in UTF-16" gives odd "$PROGRAM" file://wide

# refuses PAIR PATTERN: as the third line of a list, and as the second pair.
refuses()
{
	printf '%s [vdso]\r\n\r\n%s\r\n' "$VDSO" "$1" >bad
	says 2 "bad, line 3, .*$2" ptconvert info core --known-build-ids file://bad &&
		says 2 "pair 2, .*$2" ptconvert info core --known-build-ids "$VDSO [vdso],$1"
}

check "a build-id with no space before its path is refused" refuses "$ID/usr/bin/walk" 'space'
check "a build-id with an odd number of digits is refused" \
	refuses "${ID}0 /usr/bin/walk" 'odd number'
check "a build-id with a letter that is no hex digit is refused" \
	refuses "${ID}0g /usr/bin/walk" 'no hex digit'
check "a build-id that is too long is refused" refuses "${VDSO}00 /usr/bin/walk" 'more than 40'
check "a missing build-id list is refused" \
	says 2 'absent: No such file' ptconvert info core --known-build-ids file://absent
check "an empty build-id list is refused" \
	says 2 'null: it is empty' ptconvert info core --known-build-ids file:///dev/null
check "a binary file as a build-id list is refused" \
	says 2 'core: not a list' ptconvert info core --known-build-ids file://core
check "build-ids that match no path are remarked on" \
	says 0 'none of the paths' ptconvert info core --known-build-ids "$ID /bin/other"

id_is_exported()
{
	says 3 "walk \\(build-id $ID\\) was not found, and .*walk is a different file" \
		ptconvert export --to perf core -o given.data --known-build-ids "$ID /usr/bin/walk" &&
		perf buildid-list -i given.data | grep -E "^$ID +/usr/bin/walk"
}

check "a given build-id rejects a different file, and goes into the export" id_is_exported

keeps_older()
{
	echo older >perf.data && ptconvert export --to perf core &&
		equal "$(cat perf.data.old)" older && ptconvert export --to perf perf.data &&
		same_lines <(our_instructions exported.perf.data) <(our_instructions core)
}

is_private()
{
	install -m 600 core private && ptconvert export --to "$1" private -o "private.$1/" &&
		equal "$(find "private.$1" -perm /077)" ""
}

leaves_no_half_file()
{
	says 1 'cannot write .*File too large' \
		bash -c "ulimit -f 4; exec ptconvert export --to $1 core -o full.$1/" &&
		equal "$(find "full.$1" -type f)" ""
}

check "an export needs a format" says 2 'needs --to, with perf, perfetto' ptconvert export core
check "an export to an unknown format is refused" says 2 'not ctf' ptconvert export --to ctf core
check "an export to lldb refuses --last" \
	says 2 'takes no --last' ptconvert export --to lldb --last 5 core
check "an older perf.data is kept, even if it is the input" keeps_older
check "-o may not name the input" says 1 'is the input' ptconvert export --to perfetto core -o ./core
for format in perf perfetto lldb; do
	check "$format: the export is as private as the dump" is_private $format
	check "$format: a failed write leaves no half file" leaves_no_half_file $format
done

without_home()
{
	HOME=/nonexistent ptconvert export --to perf core -o homeless.data &&
		same_lines <(HOME=/nonexistent perf_instructions perf homeless.data tid) \
			<(our_instructions core)
}

check "where perf can have no cache, the code goes beside the export" without_home

QUIPPER=$SHARED/intel-pt/quipper
REAL=$QUIPPER/perf.data.intel_pt-4.14

# has_stream CPU BYTES PACKETS
has_stream()
{
	equal "$(stat -c %s "real.d/cpu$1.pt")" "$2" &&
		says 0 "^$3\$" ptconvert packets "$REAL" --cpu "$1" --count
}

lacks_binaries()
{
	ptconvert info "$REAL" >real.info 2>&1 &&
		grep 'lacks the code of \[kernel.kallsyms\]' real.info &&
		same_lines <(awk '$3 == "(missing)" && $1 != "-" { print $1, $2 }' real.info | sort) \
			<(grep -v kernel.kallsyms "$QUIPPER/buildid-list.txt" | sort)
}

if [ -e "$REAL" ]; then
	check "a real processor's perf.data converts, but for its missing code" \
		says 3 'ld-2.23.so \(build-id a3f83cd3.*not found' ptconvert "$REAL" -o real.d
	check "the real perf.data has two CPUs" \
		equal "$(streams "$REAL" 2>/dev/null | xargs)" "cpu 0 cpu 3"
	check "the real perf.data's CPU 0 has its known bytes and packets" has_stream 0 12240 9980
	check "the real perf.data's CPU 3 has its known bytes and packets" has_stream 3 137728 95129
	check "the real perf.data's build-ids are those that perf lists" \
		same_lines <(ptconvert info "$REAL" --build-ids 2>/dev/null) "$QUIPPER/buildid-list.txt"
	check "info names each binary that the real perf.data lacks" lacks_binaries
else
	skip "a real processor's perf.data" "$REAL is absent"
fi

STOCK=$SHARED/vmcores/vmcore-6.12

# on_track NAME: for each event of that buffer, "CPU MICROSECONDS TID".
on_track()
{
	echo "select printf('%03d %d %d', substr(track.name, 5), (ts + 500) / 1000,
			extract_arg(arg_set_id, 'debug.tid'))
		from slice join track on track_id = track.id join track buffer on buffer.id = track.parent_id
		where category = 'ftrace' and buffer.name = '$1' order by track.name, ts, slice.id"
}

has_the_kernels_events()
{
	tar -xf "$STOCK.truth.tar.xz" &&
		ptconvert export --to perfetto "$STOCK.kdump.xz" -o stock.pftrace &&
		ask_perfetto stock.pftrace "select name from slice where category = 'crash'" \
			"select 'log' from slice where category = 'log' and name like '%Kernel panic%'" \
			"$(on_track ftrace)" >stock.ours &&
		equal "$(head -n 2 stock.ours | xargs)" "crash: panic log" &&
		same_lines <(tail -n +3 stock.ours | cut -d' ' -f1,3) \
			<(events_of '' <"$(find . -name top.trace)" | sed 's/ .*-/ /')
}

if [ -e "$STOCK.kdump.xz" ]; then
	check_in_perfetto "Perfetto has a stock kernel's events, its log and its panic" \
		has_the_kernels_events
else
	skip "a stock kernel's events in Perfetto" "$STOCK.kdump.xz is absent"
fi
