// SPDX-License-Identifier: GPL-2.0
/* user-mode LESSON TRACE: the module's filter on raw PT, once it has learnt from another file. */
#include <err.h>
#include <stdio.h>

#include "filter/filter.h"

#define MAX_SIZE (1 << 24)

static __u8 out[PTS_FILTER_ROOM(MAX_SIZE)];

static struct pts_filter_result filter(const char *path, struct pts_crossings seen)
{
	static __u8 trace[MAX_SIZE];
	struct pts_filter_input input = { trace, .last_tsc = PTS_TSC_BITS, .seen = seen };
	FILE *file = fopen(path, "r");

	if (!file)
		err(1, "%s", path);
	input.size = fread(trace, 1, sizeof(trace), file);
	fclose(file);
	return pts_filter(&input, out, sizeof(out));
}

int main(int argc, char **argv)
{
	struct pts_crossings seen = {};

	if (argc != 3)
		return 2;
	seen = filter(argv[1], seen).seen;
	fprintf(stderr, "%llu crossings were prompt, and %llu unclear\n", seen.prompt,
		seen.unclear);
	fwrite(out, 1, filter(argv[2], seen).size, stdout);
	return fflush(stdout);
}
