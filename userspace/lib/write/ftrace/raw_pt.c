// SPDX-License-Identifier: GPL-2.0
#include "base/outfile.h"
#include "write/ftrace/raw_pt.h"

static bool write_stream(const struct stream *stream, const char *directory, mode_t mode)
{
	char *path = xasprintf("%s/%s.pt", directory, stream->name);
	struct outfile out;
	bool opened = outfile_open(&out, path, mode);

	free(path);
	if (!opened)
		return false;
	fwrite(stream->trace.data, 1, stream->trace.size, out.file);
	return outfile_commit(&out);
}

bool raw_pt_write(const struct recording *recording, const char *directory, mode_t mode)
{
	array_for_each(stream, &recording->streams)
		if ((*stream)->trace.size && !write_stream(*stream, directory, mode))
			return false;
	return true;
}
