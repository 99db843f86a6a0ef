/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_TEXT_INFO_H
#define PTSNAP_WRITE_TEXT_INFO_H

#include "recording/recording.h"

/* What a recording holds, and the binaries that decoding it needs. */
void info_print(struct recording *recording, FILE *file);
void info_print_json(struct recording *recording, FILE *file);

/* Only the latter, as "perf buildid-list" prints them. */
void info_print_build_ids(const struct recording *recording, FILE *file);

#endif
