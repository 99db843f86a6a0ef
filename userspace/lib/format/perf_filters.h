/* SPDX-License-Identifier: GPL-2.0 */
/* PT's address filters, to and from the text in which perf.data keeps them. */
#ifndef PTSNAP_FORMAT_PERF_FILTERS_H
#define PTSNAP_FORMAT_PERF_FILTERS_H

#include "recording/recording.h"

/* Give every stream the filters that @text lists.  Call it once the mappings are known. */
void perf_filters_read(struct recording *recording, struct bytes text);

/* Returns @stream's filters as such a text.  The caller frees it. */
char *perf_filters_text(const struct recording *recording, const struct stream *stream);

#endif
