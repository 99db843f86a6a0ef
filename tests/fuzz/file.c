// SPDX-License-Identifier: GPL-2.0
/*
 * Fuzz with a whole input file, through its reader, the decoder and the writers.  Binaries
 * are looked for in the directory "root", and output goes to the current directory.
 */
#include <elf.h>
#include <zlib.h>

#include "fuzz.h"
#include "read/input.h"
#include "report/print_json.h"
#include "report/print_text.h"
#include "write/text/info.h"

/* Correct each note's CRC.  A fuzzer cannot guess one, but an attacker can compute it. */
static void fix_checksums(u8 *data, size_t size)
{
	static const char owner[8] = PTSNAP_NOTE_OWNER;
	u8 *at = data + min_u64(size, sizeof(Elf64_Nhdr)), *end = data + size;
	Elf64_Nhdr header;
	u32 crc;

	while ((at = memmem(at, end - at, owner, sizeof(owner)))) {
		memcpy(&header, at - sizeof(header), sizeof(header));
		at += sizeof(owner);
		if (header.n_descsz < sizeof(crc) || header.n_descsz > (size_t)(end - at))
			continue;
		crc = crc32_z(0, at + sizeof(crc), header.n_descsz - sizeof(crc));
		memcpy(at, &crc, sizeof(crc));
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct input_options options = { .sysroot = "root" };
	u8 *fixed = xmemdup(data, size);
	struct recording *recording;
	struct report report;

	fix_checksums(fixed, size);
	recording = input_read(as_file(fixed, size, NULL), &options);
	free(fixed);
	if (!recording)
		return 0;

	info_print_build_ids(recording, nowhere());
	report_make(&report, recording, &(struct report_options){});
	report_print_text(&report, REPORT_USUAL, nowhere());
	report_print_json(&report, nowhere());
	report_release(&report);
	write_trace_dat(recording);
	recording_destroy(recording);
	return 0;
}
