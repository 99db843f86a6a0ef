// SPDX-License-Identifier: GPL-2.0
/* Reading, comparing and printing GNU build-ids. */
#include <ctype.h>
#include <elfutils/libdwelf.h>
#include <stdio.h>

#include "binary/buildid.h"

struct build_id build_id_of_bytes(struct bytes bytes)
{
	struct build_id id = { min_u64(bytes.size, sizeof(id.bytes)) };

	bytes_read(&bytes, id.bytes, id.size);
	return id;
}

struct build_id build_id_of_elf(Elf *elf)
{
	const void *bytes = NULL;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	return build_id_of_bytes((struct bytes){ bytes, size > 0 ? size : 0 });
}

struct build_id build_id_of_text(struct bytes text)
{
	struct build_id id = {};
	char pair[3] = "";

	while (id.size < sizeof(id.bytes) && bytes_read(&text, pair, 2) && isxdigit((u8)pair[0]) &&
	       isxdigit((u8)pair[1]))
		id.bytes[id.size++] = strtoul(pair, NULL, 16);
	return id;
}

bool build_id_matches(const struct build_id *a, const struct build_id *b)
{
	return a->size && b->size && !memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

const char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	text[0] = '\0';
	for (size_t i = 0; i < id->size; i++)
		snprintf(text + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}
