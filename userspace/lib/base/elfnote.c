// SPDX-License-Identifier: GPL-2.0
/* Stepping through ELF notes, which libelf refuses once they are cut short. */
#include <elf.h>

#include "base/elfnote.h"

bool note_next(struct bytes *segment, struct note *note)
{
	Elf64_Nhdr header;

	/* A segment may end in padding, which reads as an empty note. */
	if (!bytes_read(segment, &header, sizeof(header)) || (!header.n_namesz && !header.n_descsz))
		return false;
	note->type = header.n_type;
	note->owner = bytes_slice(bytes_take(segment, align_up(header.n_namesz, 4)), 0,
				  header.n_namesz);
	note->descriptor = bytes_slice(bytes_take(segment, align_up(header.n_descsz, 4)), 0,
				       header.n_descsz);
	note->cut = note->descriptor.size < header.n_descsz;
	return true;
}

bool note_is_from(const struct note *note, const char *owner)
{
	return note->owner.size == strlen(owner) + 1 &&
	       !memcmp(note->owner.data, owner, note->owner.size);
}
