# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# A dump in an archive, a directory or one of apport's reports.

mkdir -p plain case/{bin,logs} && cd plain || exit
unpack_samples
convert core
cd .. || exit
cp plain/core case/
cp plain/walk case/bin/renamed
seq 1000 | gzip >case/logs/messages.gz
cp plain/core.d/* case/logs

# gives_the_core FILE [OPTION...]
gives_the_core()
{
	rm -rf out
	ptconvert "$@" -o out && diff -r out plain/core.d
}

# Each holds the program too, so none needs --elf.
tar -cf case.tar case
tar -Sczf sparse.tgz ./case
tar -c case | zstd -q --long=31 >case.tzst
tar -H v7 -cf case.v7 case
zip -qr case.zip case
find case | cpio --quiet -o >case.cpio
find case | cpio --quiet -o -H newc | xz >newc.xz
bsdtar --format 7zip -cf case.7z case
tar -cJf nested.txz case.zip
for archive in case.{tar,v7,tzst,zip,cpio,7z} sparse.tgz newc.xz nested.txz; do
	check "$archive gives the core's files" gives_the_core "$archive"
	check "$archive gives them from a pipe" gives_the_core - < <(cat "$archive")
done
check "the dump that was chosen is named" says 0 'reading case.tar/case/core$' ptconvert info case.tar
check "a program from an archive has its name there" \
	says 0 'found at case.tar/case/bin/renamed' ptconvert info case.tar

# output_of FILE COMMAND...: what it prints and writes.
output_of()
(
	input=$(realpath "$1")
	rm -rf written && mkdir written && cd written || exit
	HOME=$PWD ptconvert "${@:2}" "$input" 2>/dev/null
	echo "status $?"
	find . -type f | sort | xargs -r sha256sum
)

for command in report 'report --json' calls insns packets 'info --build-ids' extract \
	'export --to perfetto' 'export --to perf'; do
	# shellcheck disable=SC2086 # a list of words
	check "$command is the same on an archive" \
		same_lines <(output_of case.zip $command) \
		<(mkdir -p aside && cd aside && output_of ../plain/core $command)
done
check "ptdump reads a dump in an archive" \
	same_lines <(ptconvert ptdump --core:list case.zip 2>/dev/null) \
	<(ptconvert ptdump --core:list plain/core)
check "ptdump does not take an archive for raw PT" says 1 'a dump, not a raw' ptconvert ptdump case.tar

# apport writes its own gzip in short lines, and systemd-coredump's zstd in one.
gzip <plain/core | redump apport CoreDump 1000 >gzip.crash
zstd <plain/core | redump apport CoreDump 1000000 >zstd.crash
sed 's/$/\r/' gzip.crash >crlf.crash
gzip <plain/core | redump apport VmCore 1000 | bzip2 >kernel.crash.bz2
for report in *.crash kernel.crash.bz2; do
	check "apport's $report gives the core's files" gives_the_core "$report" --elf plain/walk
done
head -c -200 gzip.crash >cut.crash
check "a report that is cut short says so" says 3 'cut short' ptconvert cut.crash --elf plain/walk -o out
printf 'ProblemType: KernelCrash\nPackage: linux\n' >no-core.crash
check "a report with no core says where to look" says 1 'no core.*/var/crash' ptconvert no-core.crash

# As kdump-tools and apport leave /var/crash.
mkdir -p crash/202601010000
cp no-core.crash crash
xz <plain/core >crash/202601010000/dump.202601010000
echo log >crash/202601010000/dmesg.202601010000
ln -s 202601010000/dump.202601010000 crash/latest
mkfifo crash/fifo
echo data >crash/data
cp plain/walk crash/202601010000
check "a directory with one dump gives its files" gives_the_core crash
check "what is passed over in a directory is named" \
	says 0 'no-core.crash: passed over: an apport report' ptconvert info crash

# lists_both FILE: each name that it lists can be given in its place.
lists_both()
{
	local names

	says 1 'several dumps' ptconvert "$1" -o never && [ ! -e never ] || return
	mapfile -t names < <(ptconvert "$1" 2>&1 | sed -n 's/^ptconvert:   //p')
	equal ${#names[@]} 2 && gives_the_core "${names[0]}" --elf plain/walk &&
		gives_the_core "${names[1]}" --elf plain/walk
}

rm crash/{fifo,latest}
cp gzip.crash crash
tar -czf two.tgz crash
check "a directory with two dumps lists them" lists_both crash
check "an archive with two dumps lists them" lists_both two.tgz
check "a name that is not in an archive is refused" says 1 'no dump of that name' ptconvert two.tgz/x
check "a dump is not taken for an archive" says 1 'no dump of that name' ptconvert plain/core/x
tar -cf none.tar case/logs
check "an archive with no dump says so" says 1 'an archive.*holds none' ptconvert none.tar
zip -qj pt.zip case/logs/*.pt
check "an archive's only file is named for what it is" says 1 'raw PT, not a dump' ptconvert pt.zip
zip -qj -P secret locked.zip plain/core
check "an encrypted archive says so" says 1 'encrypted; unpack it' ptconvert locked.zip

tar -C plain -cf whole.tar walk core
head -c -40K whole.tar >cut.tar
check "an archive that is cut short says so" says 3 'cut short' ptconvert cut.tar -o cut.d
check "an archive that is cut short still gives its trace" cmp cut.d/*.pt plain/core.d/*.pt
gzip <whole.tar | head -c -8 | cat - <(printf 'bad sums') >wrong.tgz
check "a wrong checksum after an archive's last file is reported" \
	says 3 'corrupt.*incorrect data check' ptconvert wrong.tgz -o out

cp plain/core deep
for _ in {1..20}; do
	tar -cf deeper deep && mv deeper deep
done
check "packing has a limit on its depth" says 1 'packed over 16 times' ptconvert deep

cp plain/core huge
truncate -s 1T huge
tar -Sczf huge.tgz huge
rm huge
check "the holes of a sparse file in an archive cost nothing" gives_the_core huge.tgz --elf plain/walk
