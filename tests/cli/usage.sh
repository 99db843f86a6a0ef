# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Command lines, and files that are not dumps.

check "ptconvert --help has examples" says 0 '^examples:' ptconvert --help
check "ptsnap --help has examples" says 0 '^examples:' ptsnap --help
check "ptsnap record --help has examples" says 0 '^examples:' ptsnap record --help
for line in '' 'a b' 'a --bogus' 'a -o' 'a --last 0' 'a --last 1x' 'a --sysroot /missing'; do
	# shellcheck disable=SC2086 # a list of words
	check "bad usage: ptconvert $line" says 2 "see 'ptconvert --help'" ptconvert $line
done
for line in '' bogus record 'record -a -p 1' 'record -a true' 'record -p x' 'record -p -1' \
	'record -m 3 -a' 'record -m' 'record -z' 'status x' stop 'stop -a 1' 'snapshot 1 2' \
	'snapshot -a 1' 'record -e' 'record -e a,,b' 'record -m 4 -e sched' 'stop -e 1'; do
	# shellcheck disable=SC2086 # a list of words
	check "bad usage: ptsnap $line" says 2 "see 'ptsnap --help'" ptsnap $line
done

# refused FILE PATTERN: the message names the file, and nothing is written.
refused()
{
	says 1 "^ptconvert: $1: .*$2" ptconvert "$1" -o out && [ ! -e out ]
}

mkdir folder
: >empty
echo 'some text' >text
gzip -c text >text.gz
xz -c text | head -c 20 >short.xz
printf 'makedumpfile\0\0\0\0' >flattened
printf 'PERFILE2' >perf.data
printf 'KDUMP   \6\0\0\0' >short.kdump
printf '%-272s%s' KDUMP s390x >s390.kdump && truncate -s 8K s390.kdump
head -c 20 "$PROGRAMS/walk" >short.elf
cp "$PROGRAMS/walk" program
cp program arm
printf '\267' | dd of=arm bs=1 seek=18 conv=notrunc status=none

check "a missing file is refused" refused missing 'No such file.*check its name'
check "a directory is refused" refused folder 'a directory, not a dump'
check "a device is refused" refused /dev/zero 'a device, not a dump'
check "an empty file is refused" refused empty 'an empty file'
check "a text file is refused" refused text 'not a dump; give a core'
check "compressed text is refused" refused text.gz 'not a dump; give a core'
check "the mere start of a compressed file is refused" \
	refused short.xz 'cut short or corrupt at its start'
check "the mere start of a flattened kdump is refused" \
	refused flattened 'damaged vmcore.*whole copy'
check "a perf.data with only its magic is refused" refused perf.data 'cut short'
check "the mere start of a kdump is refused" refused short.kdump 'damaged vmcore.*whole copy'
check "the mere start of an ELF file is refused" refused short.elf 'cut short'
check "a program in place of its core is refused" refused program 'not a dump; give the core'
check "an ELF file of another architecture is refused by name" \
	refused arm 'another architecture \(aarch64\)'
check "a kdump of another architecture is refused by name" refused s390.kdump 'a vmcore from s390x'
check "a file's name cannot drive the terminal" says 1 '\\x1b\[2J' ptconvert $'\e[2J'
