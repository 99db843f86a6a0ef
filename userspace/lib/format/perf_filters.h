/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_FORMAT_PERF_FILTERS_H
#define PTSNAP_FORMAT_PERF_FILTERS_H

#include "recording/recording.h"

/* Give every stream the address filters that @text lists, once mappings are known. */
void perf_filters_read(struct recording *recording, struct bytes text);

/* That list, for @stream's filters.  The caller frees it. */
char *perf_filters_text(const struct recording *recording, const struct stream *stream);

#endif
