// SPDX-License-Identifier: GPL-2.0
/* Naming the files that are not read, by their magic numbers or else by their contents. */
#include <elf.h>
#include <linux/ptsnap.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "format/dat_v7.h"
#include "pt/packets.h"
#include "read/other_kinds.h"
#include "read/packing/source.h"

#define BY_LIBVIRT "'virsh dump --memory-only DOMAIN FILE'"
#define BY_QEMU "QEMU's dump-guest-memory"

#define VMWARE_STATE \
	"a VMware snapshot or suspended state, not a vmcore; convert it, with its .vmem file, by 'vmss2core -N'"
#define WINDOWS_DUMP "a crash dump of Windows, not of Linux; open it in WinDbg"
#define XEN_STATE "a Xen guest's saved state, not a vmcore; restore it, and use kdump in the guest"
#define FORENSIC_IMAGE \
	"a LiME or AVML image of memory, not a vmcore; read it with Volatility, and save the next crash with kdump"
#define RAW_ADVICE                                             \
	"dump the guest again with " BY_LIBVIRT " or " BY_QEMU \
	", or convert a .vmem file by 'vmss2core -N'"

/* Linux allocates vmcoreinfo early, so it is at the latest just above the first 4 GiB. */
#define MAX_MEMORY_SEARCHED (UINT64_C(9) << 29)
#define MIN_MEMORY_SIZE (UINT64_C(16) << 20)
/* Raw PT has a PSB within this much of its start: perf asks for one every 16 KiB. */
#define CHUNK_SIZE (1 << 20)

/* The start of a PC's memory has interrupt vectors, and those of its BIOS are in this segment. */
#define BIOS_SEGMENT 0xf000
#define BIOS_VECTORS 32

#define PSBEND_PACKET "\x02\x23"
#define MAX_PSB_PLUS_SIZE 256

/* "xl dump-core" describes its file with sections alone. */
static bool is_xen_core(struct bytes start)
{
	Elf64_Ehdr header;

	return HAS_MAGIC(start, 0, ELFMAG "\2\1") && bytes_read(&start, &header, sizeof(header)) &&
	       header.e_type == ET_CORE && !header.e_phnum && header.e_shnum;
}

const char *other_kind_of_dump(struct bytes start)
{
	const struct {
		struct bytes magic;
		const char *message;
	} kinds[] = {
		{ MAGIC("QEVM"),
		  "a QEMU state file, as 'migrate' or a plain 'virsh dump' writes, not a vmcore; load it into the same machine with QEMU's -S -incoming 'exec:cat FILE' and run dump-guest-memory, or dump the guest again with " BY_LIBVIRT },
		{ MAGIC("LibvirtQemudSave"),
		  "a QEMU state file from 'virsh save', not a vmcore; run 'virsh restore --paused FILE', and then " BY_LIBVIRT },
		{ MAGIC("LibvirtQemudPart"),
		  "a QEMU state file that 'virsh save' did not finish, not a vmcore; dump the guest with " BY_LIBVIRT },
		{ MAGIC("\xd0\xbe\xd0\xbe"), VMWARE_STATE },
		{ MAGIC("\xd0\xbe\xd2\xbe"), VMWARE_STATE },
		{ MAGIC("\xd1\xbe\xd1\xbe"), VMWARE_STATE },
		{ MAGIC("\xd2\xbe\xd2\xbe"), VMWARE_STATE },
		{ MAGIC("\xd3\xbe\xd3\xbe"), VMWARE_STATE },
		{ MAGIC("\xd1\xba\xd1\xba"), VMWARE_STATE },
		{ MAGIC("\xd2\xba\xd2\xba"), VMWARE_STATE },
		{ MAGIC("\x14\x20\x28\x01"),
		  "a Hyper-V saved state, not a vmcore; convert the .vmrs file with vm2core" },
		{ MAGIC("Xen saved domain"), XEN_STATE },
		{ MAGIC("LinuxGuestRecord"), XEN_STATE },
		{ MAGIC("PAGEDUMP"), WINDOWS_DUMP },
		{ MAGIC("PAGEDU64"), WINDOWS_DUMP },
		{ MAGIC("MDMP"),
		  "a minidump, of Windows, Breakpad or Crashpad, which holds no trace; give the core that Linux wrote" },
		{ MAGIC("EMiL"), FORENSIC_IMAGE },
		{ MAGIC("AVML"), FORENSIC_IMAGE },
		{ MAGIC("sadump\0\0"),
		  "a dump from sadump; convert it with 'makedumpfile -l -x VMLINUX FILE vmcore'" },
		{ MAGIC("DISKDUMP"),
		  "a dump from diskdump, whose kernels are too old; read it with crash" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (source_has(start, 0, kinds[i].magic))
			return kinds[i].message;
	if (is_xen_core(start))
		return "a Xen guest's core, from 'xl dump-core', which is not laid out as a vmcore; read it with crash, or use kdump in the guest";
	return NULL;
}

static struct bytes read_chunk(int fd, u64 offset, u8 *chunk)
{
	ssize_t size = pread(fd, chunk, CHUNK_SIZE, (off_t)offset);

	return (struct bytes){ chunk, size > 0 ? size : 0 };
}

static bool has_bios_vectors(struct bytes start)
{
	size_t count = 0;

	for (size_t i = 0; i < BIOS_VECTORS; i++)
		count += bytes_take_number(&start, sizeof(u32)) >> 16 == BIOS_SEGMENT;
	return count > BIOS_VECTORS / 2;
}

/* Whether some page starts with the kernel's vmcoreinfo note, or with the root of the module's. */
static bool has_kernel_page(int fd, u8 *chunk)
{
	struct bytes pages;

	for (u64 offset = 0;
	     offset < MAX_MEMORY_SEARCHED && (pages = read_chunk(fd, offset, chunk)).size;
	     offset += CHUNK_SIZE)
		for (; pages.size; bytes_take(&pages, PAGE_BYTES))
			if (HAS_MAGIC(pages, sizeof(Elf64_Nhdr), "VMCOREINFO\0") ||
			    HAS_MAGIC(pages, offsetof(struct ptsnap_root, magic),
				      PTSNAP_ROOT_MAGIC))
				return true;
	return false;
}

static bool has_psb_plus(struct bytes start)
{
	struct bytes rest = bytes_slice(start, packets_find_psb(start, 0), MAX_PSB_PLUS_SIZE);

	return rest.size && memmem(rest.data, rest.size, PSBEND_PACKET, strlen(PSBEND_PACKET));
}

/* A core's trace is near its start, so whatever wraps one would pass for raw PT. */
static bool has_core_inside(struct bytes start)
{
	Elf64_Ehdr header;

	for (; start.size; bytes_take(&start, 1)) {
		struct bytes rest = start;

		if (HAS_MAGIC(rest, 0, ELFMAG "\2\1\1") &&
		    bytes_read(&rest, &header, sizeof(header)) && header.e_type == ET_CORE)
			return true;
	}
	return false;
}

static const char *kind_by_magic(struct bytes start)
{
	if (HAS_MAGIC(start, 0, DAT_MAGIC))
		return "a trace.dat file already; read it with 'trace-cmd report'";
	if (HAS_MAGIC(start, 0, "LPKSHHRH"))
		return "a journal of systemd's, not a dump; get the core with 'coredumpctl --file FILE dump'";
	if (HAS_MAGIC(start, 0, "QFI\xfb"))
		return "a qcow2 disk image, not a dump; copy the dump out of its /var/crash, or load its snapshot and run " BY_QEMU;
	if (HAS_MAGIC(start, 0, "\xff\xfe") || HAS_MAGIC(start, 0, "\xfe\xff"))
		return "text in UTF-16, not a dump; if an editor or PowerShell's > made it of one, copy the original again, byte for byte";
	return NULL;
}

const char *other_kind_of_file(int fd)
{
	u8 *chunk = xzalloc(CHUNK_SIZE);
	struct bytes start = read_chunk(fd, 0, chunk);
	const char *kind = kind_by_magic(start);
	bool is_pt = has_psb_plus(start), is_pages;
	struct stat info;

	is_pages = !fstat(fd, &info) && info.st_size % PAGE_BYTES == 0;
	if (!kind && is_pages && (has_bios_vectors(start) || has_kernel_page(fd, chunk)))
		kind = "raw memory, not a vmcore: it lacks the registers, and the map of its addresses; " RAW_ADVICE;
	if (!kind && has_core_inside(start))
		kind = "not a dump, though a core starts further into it; if it is an archive or a disk image, unpack it yourself, and if a command's messages came before the core, save the core again without them";
	free(chunk);
	if (kind)
		return kind;
	if (is_pt)
		return "raw PT, not a dump; list its packets with 'ptconvert ptdump FILE', or decode it with 'ptconvert ptxed --pt FILE --elf PROGRAM'";
	if (is_pages && (u64)info.st_size >= MIN_MEMORY_SIZE)
		return "not a dump; give a core or a vmcore.  If it is raw memory, " RAW_ADVICE;
	return "not a dump; give a core, a vmcore, a file from perffs or perf.data";
}
