// SPDX-License-Identifier: GPL-2.0
/*
 * plain-libipt STREAM FILE: print the address of each instruction in a raw
 * stream, as libipt's instruction decoder gives them with no help from us.
 * FILE is a static executable.  Errors are printed among them.
 */
#include <elf.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "stream.h"

static int load_code(struct pt_image *image, const char *path)
{
	int fd = open(path, O_RDONLY);
	Elf64_Phdr segment;
	Elf64_Ehdr header;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header))
		return -1;
	for (size_t i = 0; i < header.e_phnum; i++) {
		if (pread(fd, &segment, sizeof(segment),
			  (off_t)(header.e_phoff + i * sizeof(segment))) < 0)
			return -1;
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
			pt_image_add_file(image, path, segment.p_offset, segment.p_filesz, NULL,
					  segment.p_vaddr);
	}
	return 0;
}

static int decode(struct pt_insn_decoder *decoder, int status)
{
	struct pt_event event;

	while (status >= 0) {
		struct pt_insn instruction = {};

		if (status & pts_event_pending) {
			status = pt_insn_event(decoder, &event, sizeof(event));
			if (status >= 0 && event.type == ptev_overflow)
				puts("overflow");
			continue;
		}
		if (status & pts_eos)
			return -pte_eos;
		status = pt_insn_next(decoder, &instruction, sizeof(instruction));
		if (instruction.iclass != ptic_error)
			printf("%" PRIx64 "\n", instruction.ip);
	}
	return status;
}

int main(int argc, char **argv)
{
	struct pt_insn_decoder *decoder;
	struct pt_config config;
	int status;

	if (argc != 3 || !map_stream(&config, argv[1]))
		return 2;
	decoder = pt_insn_alloc_decoder(&config);
	if (!decoder || load_code(pt_insn_get_image(decoder), argv[2]))
		return 2;

	/* The stream must start with a PSB. */
	for (status = pt_insn_sync_set(decoder, 0); status != -pte_eos;
	     status = pt_insn_sync_forward(decoder)) {
		status = decode(decoder, status);
		if (status != -pte_eos)
			printf("error: %s\n", pt_errstr(pt_errcode(status)));
	}
	return 0;
}
