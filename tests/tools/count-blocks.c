// SPDX-License-Identifier: GPL-2.0
/*
 * count-blocks STREAM: count its instructions with libipt's block decoder, at its
 * fastest.  Standard input has "START-END OFFSET SIZE PATH" lines, as eu-readelf
 * prints a core's NT_FILE note.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stream.h"

static void load_code(struct pt_image *image)
{
	struct pt_image_section_cache *cache = pt_iscache_alloc(NULL);
	char line[4096];

	pt_iscache_set_limit(cache, UINT64_MAX);
	while (fgets(line, sizeof(line), stdin)) {
		char *rest, *path = strchr(line, '/');
		uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
		uint64_t offset = strtoull(rest, NULL, 16);
		int id;

		if (!path)
			continue;
		path[strcspn(path, "\n")] = '\0';
		id = pt_iscache_add_file(cache, path, offset, end - start, start);
		if (id >= 0)
			pt_image_add_cached(image, cache, id, NULL);
	}
}

int main(int argc, char **argv)
{
	struct pt_block_decoder *decoder;
	struct pt_config config;

	if (argc != 2 || !map_stream(&config, argv[1]))
		return 2;
	decoder = pt_blk_alloc_decoder(&config);
	if (!decoder)
		return 2;
	load_code(pt_blk_get_image(decoder));

	printf("%" PRIu64 "\n", count_with_blocks(decoder));
	return 0;
}
