// SPDX-License-Identifier: GPL-2.0
/* A list for --known-build-ids, as the option's value and as a file. */
#include "fuzz.h"
#include "read/perf/known_ids.h"

static void parse(char *list)
{
	struct known_ids ids = {};
	struct ptsnap_machine machine;

	known_ids_parse(&ids, list);
	known_ids_find_kernel(&ids, &machine);
	known_ids_release(&ids);
	free(list);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	/* It must not name other files. */
	if (!memmem(data, size, "file:", strlen("file:")))
		parse(xstrndup((const char *)data, size));
	parse(xasprintf("file://%s", as_file(data, size, NULL)));
	return 0;
}
