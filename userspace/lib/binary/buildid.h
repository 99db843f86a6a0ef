/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BINARY_BUILDID_H
#define PTSNAP_BINARY_BUILDID_H

#include <libelf.h>

#include "base/bytes.h"

struct build_id {
	u8 size; /* 0 if unknown */
	u8 bytes[20];
};

/* A longer one is cut, as perf and the kernel cut it. */
struct build_id build_id_of_bytes(struct bytes bytes);
struct build_id build_id_of_elf(Elf *elf);

/* From as many pairs of hexadecimal digits as @text starts with. */
struct build_id build_id_of_text(struct bytes text);

bool build_id_equal(const struct build_id *a, const struct build_id *b);

/* The same, but either may have been padded with zeros, as the kernel and an old perf do. */
bool build_id_matches(const struct build_id *a, const struct build_id *b);

/* In hexadecimal. */
#define BUILD_ID_TEXT_SIZE 41
const char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);

#endif
