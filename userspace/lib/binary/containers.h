/* SPDX-License-Identifier: GPL-2.0 */
/* Finding a container's file on its host, from the path that it has inside the container. */
#ifndef PTSNAP_BINARY_CONTAINERS_H
#define PTSNAP_BINARY_CONTAINERS_H

#include "binary/search_path.h"

/*
 * Call @try on each file that is at the absolute @path in some container or image.  Most are other
 * builds, so @try must check them.  Returns whether it accepted one.  Not for two threads at once.
 */
bool containers_find(const char *path, try_path_fn try, void *context);

/* What has kept the searches so far from looking everywhere, as advice to the user; or NULL. */
const char *containers_obstacle(void);

#endif
