/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_EXPORT_PERFMAPS_H
#define PTSNAP_EXPORT_PERFMAPS_H

#include "export/codefile.h"
#include "export/perfdata.h"

/* A process's mappings, and over them the pages of @loose, which perf will find at @path. */
void perfmaps_write(struct perfdata *data, const struct space *space, const struct codefile *loose,
		    const char *path);

#endif
