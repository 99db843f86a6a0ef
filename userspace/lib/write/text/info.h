/* SPDX-License-Identifier: GPL-2.0 */
/* "ptconvert info": a recording's table of contents. */
#ifndef PTSNAP_WRITE_TEXT_INFO_H
#define PTSNAP_WRITE_TEXT_INFO_H

#include "recording/recording.h"

/* Print what @recording holds, and the binaries that decoding it needs. */
void info_print(struct recording *recording, FILE *file);
void info_print_json(struct recording *recording, FILE *file);

/* Print only the binaries that have build-ids, as "perf buildid-list" does. */
void info_print_build_ids(const struct recording *recording, FILE *file);

#endif
