/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_EXTRACT_EXTRACT_H
#define PTSNAP_WRITE_EXTRACT_EXTRACT_H

#include <sys/types.h>

#include "recording/recording.h"

/* Write all that converting or reporting on @recording needs.  Complains on failure. */
bool extract_write(struct recording *recording, const char *path, mode_t mode);

#endif
