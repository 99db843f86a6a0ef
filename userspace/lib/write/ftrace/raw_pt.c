// SPDX-License-Identifier: GPL-2.0
#include "base/outfile.h"
#include "write/ftrace/raw_pt.h"

bool raw_pt_write(const struct recording *recording, struct output *output)
{
	bool written = true;

	array_for_each(stream, &recording->streams) {
		char *name = xasprintf("%s.pt", (*stream)->name);

		if (written && (*stream)->trace.size)
			written = outfile_write(output, name, (*stream)->trace);
		free(name);
	}
	return written;
}
