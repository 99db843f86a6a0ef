/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_PERF_BUILDID_CACHE_H
#define PTSNAP_WRITE_PERF_BUILDID_CACHE_H

#include "write/common/export.h"

/*
 * See that perf will find @binary, which is loaded: at its recorded path, or else
 * in perf's cache of build-ids, where we put it.  Returns false if it will not.
 */
bool perfcache_provide(const struct export *export, const struct binary *binary);

#endif
