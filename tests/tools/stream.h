/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TESTS_TOOLS_STREAM_H
#define TESTS_TOOLS_STREAM_H

#include <fcntl.h>
#include <intel-pt.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* Make @config that of the raw stream in the file @path. */
static inline bool map_stream(struct pt_config *config, const char *path)
{
	int fd = open(path, O_RDONLY);
	struct stat info;

	if (fd < 0 || fstat(fd, &info))
		return false;
	pt_config_init(config);
	config->begin = mmap(NULL, info.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	config->end = config->begin + info.st_size;
	return config->begin != MAP_FAILED;
}

/* Count a stream's instructions with libipt's block decoder, at its fastest. */
static inline uint64_t count_with_blocks(struct pt_block_decoder *decoder)
{
	struct pt_event event;
	struct pt_block block;
	uint64_t count = 0;
	int status;

	while ((status = pt_blk_sync_forward(decoder)) != -pte_eos) {
		while (status >= 0 && (status & (pts_eos | pts_event_pending)) != pts_eos) {
			block.ninsn = 0;
			if (status & pts_event_pending)
				status = pt_blk_event(decoder, &event, sizeof(event));
			else
				status = pt_blk_next(decoder, &block, sizeof(block));
			count += block.ninsn;
		}
	}
	return count;
}

#endif
