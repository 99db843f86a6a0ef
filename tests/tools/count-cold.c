// SPDX-License-Identifier: GPL-2.0
/*
 * count-cold ours|libipt VMCORE: count the instructions of the first CPU's trace.  Prints that
 * number, and the microseconds that the decoder took once the dump was open.  libipt gets the
 * kernel's text as a file, which is its fastest way, and that is made beforehand too.
 */
#include <time.h>
#include <unistd.h>

#include "base/parallel.h"
#include "calls/count.h"
#include "read/input.h"
#include "stream.h"
#include "write/intel/libipt_config.h"

#define TEXT_SIZE (UINT64_C(32) << 20)

static u64 microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * UINT64_C(1000000) + now.tv_nsec / 1000;
}

/* Copy the kernel's text, which starts at @address, to the file "kernel.text". */
static void save_text(struct recording *recording, u64 address)
{
	FILE *file = must(fopen("kernel.text", "w"));
	u8 page[PAGE_BYTES];

	for (u64 done = 0; done < TEXT_SIZE; done += PAGE_BYTES)
		if (memory_read(recording->memory, address + done, page, sizeof(page)))
			fwrite(page, sizeof(page), 1, file);
		else
			break;
	fclose(file);
}

static u64 count_by_libipt(const struct recording *recording, u64 address)
{
	struct pt_image_section_cache *cache = pt_iscache_alloc(NULL);
	struct pt_block_decoder *decoder;
	struct pt_config config;

	libipt_configure(&config, recording, recording->streams.items[0]);
	decoder = must(pt_blk_alloc_decoder(&config));
	pt_iscache_set_limit(cache, UINT64_MAX);
	pt_image_add_cached(pt_blk_get_image(decoder), cache,
			    pt_iscache_add_file(cache, "kernel.text", 0, TEXT_SIZE, address), NULL);
	return count_with_blocks(decoder);
}

int main(int argc, char **argv)
{
	struct recording *recording = argc == 3 ? input_read(argv[2], &(struct input_options){}) :
						  NULL;
	u64 address, start, count;
	bool is_ours;

	if (!recording || !recording->streams.count)
		return 2;
	is_ours = !strcmp(argv[1], "ours");
	address = recording->machine.kernel_base;
	parallel_set_limit(1);
	if (!is_ours)
		save_text(recording, address);

	start = microseconds();
	count = is_ours ? count_instructions(recording, recording->streams.items[0], -1) :
			  count_by_libipt(recording, address);
	printf("%" PRIu64 " %" PRIu64 "\n", count, microseconds() - start);
	return 0;
}
