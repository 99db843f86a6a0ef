/* SPDX-License-Identifier: GPL-2.0 */
/* Made-up notes and PT for the tests of the readers. */
#ifndef PTSNAP_UNIT_MAKE_NOTES_H
#define PTSNAP_UNIT_MAKE_NOTES_H

#include <elf.h>
#include <intel-pt.h>
#include <zlib.h>

#include "recording/recording.h"
#include "unit.h"

/* Write a note as Documentation/format.md describes it, with none of our code. */
static inline void put_note(FILE *file, u32 type, void *fixed, size_t size, struct bytes payload)
{
	const Elf64_Nhdr header = { sizeof(PTSNAP_NOTE_OWNER), size + payload.size, type };
	struct ptsnap_note *note = fixed;

	note->version = note->version ? note->version : PTSNAP_NOTE_VERSION;
	note->size = size;
	note->crc = crc32(0, (u8 *)fixed + 4, size - 4);
	if (payload.size)
		note->crc = crc32(note->crc, payload.data, payload.size);
	fwrite(&header, sizeof(header), 1, file);
	fwrite(PTSNAP_NOTE_OWNER "\0", 8, 1, file);
	fwrite(fixed, size, 1, file);
	if (payload.size)
		fwrite(payload.data, payload.size, 1, file);
	fwrite("\0\0\0", -payload.size % 4, 1, file);
}

#define PSB_PERIOD 700

/*
 * Returns at least @size bytes of packets from libipt's encoder, which the caller frees.
 * There is a PSB+ every PSB_PERIOD bytes, with a TSC packet if @timed.
 */
static inline u8 *make_trace(size_t size, bool timed)
{
	const struct pt_packet psb = { .type = ppt_psb }, psbend = { .type = ppt_psbend };
	struct pt_config config = { .size = sizeof(config), .begin = xzalloc(size + 64) };
	struct pt_packet tip = { .type = ppt_tip, .payload.ip.ipc = pt_ipc_full };
	struct pt_encoder *encoder;
	u64 offset = 0, due = 0;

	config.end = config.begin + size + 64;
	encoder = pt_alloc_encoder(&config);
	for (; offset < size; pt_enc_get_offset(encoder, &offset)) {
		if (offset >= due) {
			pt_enc_next(encoder, &psb);
			if (timed)
				pt_enc_next(encoder,
					    &(struct pt_packet){ ppt_tsc,
								 .payload.tsc.tsc = offset + 1 });
			pt_enc_next(encoder, &psbend);
			due += PSB_PERIOD;
		}
		tip.payload.ip.ip = 0x1111111111000000 + offset;
		pt_enc_next(encoder, &tip);
	}
	pt_free_encoder(encoder);
	return config.begin;
}

/* Check that one of the recording's losses contains @text. */
static inline void assert_lost(const struct recording *recording, const char *text)
{
	array_for_each(loss, &recording->losses)
		if (strstr(loss->text, text))
			return;
	fail_msg("nothing says '%s'", text);
}

#endif
