/* SPDX-License-Identifier: GPL-2.0 */
/* perf's cache of binaries, ~/.debug, to which we add as "perf buildid-cache" does. */
#ifndef PTSNAP_WRITE_PERF_BUILDID_CACHE_H
#define PTSNAP_WRITE_PERF_BUILDID_CACHE_H

#include "write/common/export.h"

/*
 * Make sure that perf will find @binary, which must be loaded: at its recorded path, or else as
 * a copy in the cache.  Returns false if perf will not find it.
 */
bool buildid_cache_provide(const struct export *export, const struct binary *binary);

#endif
