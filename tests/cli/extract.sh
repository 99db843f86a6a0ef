# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Extracts of the samples, and files from reserved memory, whole and damaged.
# vm/deaths and vm/survive make extracts of kernels.

# shellcheck source=tests/vm/cases/deaths/cells.sh
. "$TOP/tests/vm/cases/deaths/cells.sh"

mkdir programs away
for file in core perffs extract last-crash; do
	xz -dc "$TOP/tests/samples/v1/$file.xz" >$file
done
xz -dc "$TOP/tests/samples/v1/walk.xz" >programs/walk

check "without its program a core does not decode" says 3 'walk .*was not found' ptconvert report core
check "a core's extract gives the same report and files without the program" \
	same_as_extract core --sysroot programs
check "a perffs file's extract gives the same report and files" \
	same_as_extract perffs --sysroot programs
check "an extract of an extract gives the same report and files" same_as_extract core.extract
check "readelf reads an extract" says 0 PTSNAP readelf -n core.extract
check "the stored extract converts whole" converts_whole extract --all
check "the stored extract gives all the calls that its core did" \
	same_lines <(entered extract.d/trace.dat | uniq -c) "$TOP/tests/samples/v1/core.calls"

lacks_the_environment()
{
	grep -aq HOME=/ core && ! grep -aq HOME=/ core.extract
}

check "an extract has none of the process's environment" lacks_the_environment
chmod 600 core
ptconvert extract core --sysroot programs -o private >/dev/null
check "an extract is as private as the dump" equal "$(stat -c %a private)" 600
check "an extract never replaces the dump" \
	says 2 'would replace core' ptconvert extract core -o ./core
check "extract reports a program that it could not find" \
	says 3 'walk .*was not found' ptconvert extract core -o away/x
check "the reader of an extract may supply a program that it lacks" \
	says 0 crash_here ptconvert report away/x --sysroot programs
check "a failed write of an extract is reported" says 1 'File too large' \
	bash -c 'ulimit -f 4; exec ptconvert extract core --sysroot programs -o big'
check "a failed write of an extract leaves no file" test ! -e big

check "a stored last-crash has both CPUs' traces" says 3 '2 raw PT streams' ptconvert last-crash -o whole.d
check "the stored last-crash names its fault, though it has little code" \
	blames last-crash die_by_oops
check "the stored last-crash names its task as it was last called" \
	says 3 'in task [0-9]+ \(sh\)' ptconvert report last-crash

# overwrite FILE OFFSET SIZE BYTE: in a copy of it, called "damaged".
overwrite()
{
	cp "$1" damaged
	head -c "$3" /dev/zero | tr '\0' "$4" |
		dd of=damaged bs=4096 oflag=seek_bytes seek="$2" conv=notrunc status=none
}

# Whichever page the firmware takes, it is noticed, and costs at most one trace.
any_page_may_be_lost()
{
	local offset byte

	for offset in $(seq 4096 49152 $(($(stat -c %s last-crash) - 4096))); do
		for byte in '\0' '\377'; do
			overwrite last-crash "$offset" 4096 "$byte"
			rm -rf damaged.d
			says 3 'checksum|not notes' ptconvert damaged -o damaged.d || return
			cmp -s {whole,damaged}.d/cpu0.pt || cmp {whole,damaged}.d/cpu1.pt || return
		done
	done
}

check "losing any page of last-crash is noticed, and costs at most one trace" any_page_may_be_lost
overwrite last-crash 120 64 '\377'
check "damage to the first note of last-crash is reported" \
	says 3 'not notes' ptconvert damaged -o damaged.d
check "damage to the first note of last-crash costs no trace" diff whole.d/cpu1.pt damaged.d/cpu1.pt

# As a reset in the midst of the writing leaves it: CONTENTS unfinished, and the end missing.
python3 - <<-END
	import struct, zlib
	data = bytearray(open("last-crash", "rb").read())
	struct.pack_into("<IQ", data, 160, 1, 0)
	struct.pack_into("<I", data, 140, zlib.crc32(data[144:172]))
	data = data[:len(data) * 3 // 4 & ~3]
	struct.pack_into("<Q", data, 96, len(data) - 120)
	open("torn", "wb").write(data)
END
check "a last-crash whose writing was cut by a reset says so" \
	says 3 'reset while it was being written' ptconvert torn -o torn.d
check "a torn last-crash keeps the trace of the CPU that crashed" cmp whole.d/cpu1.pt torn.d/cpu1.pt
