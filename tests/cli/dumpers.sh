# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# A vmcore as each dumper labels and lays it out, and the files that are only taken for dumps.

unpack_samples
grep vmcore "$TOP/tests/samples/v1/streams.sha256" >streams.sha256

# has_the_streams FILE: they are those that are stored beside the sample.
has_the_streams()
{
	rm -rf vmcore.d
	says 3 '2 raw PT streams' ptconvert "$1" -o vmcore.d && sha256sum -c streams.sha256
}

# redumped KIND [ARG...]
redumped()
{
	redump "$@" <vmcore >redumped && has_the_streams redumped
}

for machine in x86_64 Unknown '' 64 '\0\0\0\0x86_64' '\xff\x1b'; do
	check "a kdump whose machine is '$machine' is read" redumped kdump "$machine"
done
redump kdump Unknown 'NUMBER(va_kernel_pa_offset)=0xffffffff00000000' <vmcore >riscv
check "a kdump whose machine is 'Unknown' is not taken for x86's if it is not" \
	says 1 'a vmcore from riscv' ptconvert riscv
for machine in riscv64 s390x armv7l aarch64_be loongarch64; do
	redump kdump $machine <vmcore >other-machine
	check "a kdump from $machine is refused by name" says 1 "a vmcore from $machine;" ptconvert other-machine
done
redump kdump aarch64 <vmcore >arm
check "a header and a vmcoreinfo of two architectures are refused" \
	says 1 'different architectures' ptconvert arm
check "an ELF vmcore that is labelled i386 is read" redumped i386-label
for notes in placeholder release empty 'placeholder real' 'real placeholder' 'device real' \
	'device placeholder device'; do
	# shellcheck disable=SC2086 # a list of words
	check "a vmcore with the notes '$notes' is read" redumped notes $notes
done
check "a vmcore with one segment, at address 0, is read" redumped one-segment
check "the same with a virtual address is read" redumped one-segment mapped
rm redumped

mkdir split other
for part in 0 1 2; do
	redump kdump x86_64 '' $part 3 <vmcore >split/part$part
done
redump kdump x86_64 'OTHER=crash' 1 3 <vmcore >other/part1
xz split/part2
tar -cf split.tar split
check "a directory of the parts of a split vmcore is read" has_the_streams split
check "one part leads to the others" has_the_streams split/part1
check "an archive of the parts is read" has_the_streams split.tar
check "one part in an archive leads to the others" has_the_streams split.tar/split/part1
cp other/part1 split/part1
check "a missing part is reported, and another crash's does not stand in for it" \
	says 3 'split vmcore, and some parts are missing' ptconvert info split/part2.xz
check "parts of two crashes are not taken for one dump" says 1 'several dumps' ptconvert split

# is_named START PATTERN: for a file that starts so, whether it is compressed or not.
is_named()
{
	printf '%b' "$1" >foreign && truncate -s 8K foreign && says 1 "$2" ptconvert foreign &&
		gzip <foreign | says 1 "$2" ptconvert report -
}

check "a QEMU state file is named" is_named 'QEVM\0\0\0\3' 'QEMU state.*dump-guest-memory'
check "libvirt's saved guest is named" is_named LibvirtQemudSave 'virsh restore.*--memory-only'
check "VMware's snapshot is named" is_named '\xd2\xbe\xd2\xbe' 'VMware.*vmss2core'
check "Hyper-V's saved state is named" is_named '\x14\x20\x28\x01' 'Hyper-V.*vm2core'
check "a dump of Windows is named" is_named PAGEDU64 'Windows.*WinDbg'
check "a minidump is named" is_named MDMP 'a minidump'

redump raw <vmcore >memory
check "raw memory is named" says 1 'raw memory, not a vmcore.*dump-guest-memory' ptconvert memory
rm memory
convert core
cp core.d/*.pt whole.pt
tail -c +100 whole.pt >wrapped.pt
check "raw PT is named" says 1 'raw PT, not a dump.*ptconvert ptdump' ptconvert whole.pt
check "raw PT that starts inside a packet is named" says 1 'raw PT, not a dump' ptconvert wrapped.pt
ar rc core.ar core
echo 'Last login: Monday' | cat - core >greeted
for file in core.ar greeted; do
	check "$file: a wrapped core is not taken for raw PT" says 1 'a core starts further' ptconvert $file
done
check "the first step for raw PT works" says 0 psbend ptconvert ptdump whole.pt
check "the second step for raw PT works" says 0 'call|ret' ptconvert ptxed --pt whole.pt --elf walk

gdb -nx -batch -ex starti -ex 'gcore by-gdb' "$PROGRAMS/walk" >gdb.log 2>&1
if [ -e by-gdb ]; then
	check "a gcore is named" says 1 'gcore.*ptsnap snapshot' ptconvert by-gdb
else
	skip "a gcore is named" "gdb cannot run a program here"
fi
