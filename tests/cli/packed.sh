# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# A core as systemd-coredump keeps it, or as somebody sends it.

xz -dc "$TOP/tests/samples/v1/core.xz" >core
xz -dc "$TOP/tests/samples/v1/walk.xz" >walk
check "the plain core converts whole" converts_whole core

same_as_plain()
{
	rm -rf packed.d
	ptconvert "$1" --elf walk -o packed.d && diff -r packed.d core.d
}

from_a_pipe()
{
	"$1" <core | same_as_plain -
}

for packer in zstd lz4 xz gzip bzip2 pzstd lzma lzip lzop; do
	$packer -c <core >"core.$packer" 2>/dev/null
	check "a core packed by $packer gives the same files" same_as_plain "core.$packer"
	check "a core packed by $packer gives the same files from standard input" \
		from_a_pipe $packer
done

zstd --long=31 <core >long.zst
gzip <core | zstd --long=31 | xz >thrice
{ head -c 100K core | gzip && tail -c +102401 core | gzip && head -c 1K /dev/zero; } >padded.gz
check "a core packed with zstd's longest window gives the same files" same_as_plain long.zst
check "a core packed three times gives the same files" same_as_plain thrice
check "a core in two gzip members, with padding, gives the same files" same_as_plain padded.gz
head -c -8 core.gzip | cat - <(printf 'bad sums') >wrong.gz
check "a packed core with a wrong checksum says so" says 3 'corrupt' ptconvert wrong.gz -o wrong.d

# Its last page was in a frame of its own, whose end is gone.
head -c -4K core | gzip >cut.gz
tail -c 4K core | gzip | head -c 20 >>cut.gz
check "a packed core that is cut short says so" \
	says 3 'cut short or corrupt after [0-9]+ unpacked' \
	ptconvert cut.gz -o cut.d
check "a packed core that is cut short still gives its trace" cmp cut.d/*.pt core.d/*.pt
check "with nowhere to unpack a core, the advice is TMPDIR" \
	says 1 'cannot copy it to /missing: .*set TMPDIR' env TMPDIR=/missing ptconvert core.xz
