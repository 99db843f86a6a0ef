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

#endif
