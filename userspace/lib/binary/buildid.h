/* SPDX-License-Identifier: GPL-2.0 */
/* The GNU build-id: a hash that the linker puts in a note, and that tells builds apart. */
#ifndef PTSNAP_BINARY_BUILDID_H
#define PTSNAP_BINARY_BUILDID_H

#include <libelf.h>

#include "base/bytes.h"

struct build_id {
	u8 size; /* 0 if unknown */
	u8 bytes[20];
};

/* An id of over 20 bytes is truncated, as perf and the kernel truncate it. */
struct build_id build_id_of_bytes(struct bytes bytes);

/* The result's size is 0 if @elf is NULL or has no build-id. */
struct build_id build_id_of_elf(Elf *elf);

/* Parse as many pairs of hexadecimal digits as @text starts with. */
struct build_id build_id_of_text(struct bytes text);

/* Whether the two have the same size and bytes.  Two unknown ids are equal. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);

/* Whether both are known, and equal but for the zero padding that the kernel and old perfs add. */
bool build_id_matches(const struct build_id *a, const struct build_id *b);

#define BUILD_ID_TEXT_SIZE 41
/* Write @id to @text in hexadecimal, and return @text. */
const char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);

#endif
