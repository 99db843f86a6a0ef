// SPDX-License-Identifier: GPL-2.0
/* Fuzz the list that --known-build-ids takes, both as the option's value and as a file. */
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
	/* A list with "file:" in it would make the parser open a path of the fuzzer's choosing. */
	if (!memmem(data, size, "file:", strlen("file:")))
		parse(xstrndup((const char *)data, size));
	parse(xasprintf("file://%s", as_file(data, size, NULL)));
	return 0;
}
