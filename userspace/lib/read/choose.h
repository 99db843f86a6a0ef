/* SPDX-License-Identifier: GPL-2.0 */
/* From the path that the user gave to the one dump that it stands for. */
#ifndef PTSNAP_READ_CHOOSE_H
#define PTSNAP_READ_CHOOSE_H

#include "read/search.h"

/*
 * Find the dump that @path is or holds.  @path is a file, a directory, ARCHIVE/MEMBER or "-".
 * On success chosen->found has the dump, or each part of a split one, as a plain file, and
 * @recording has its name.  A single file that is no dump is found too, for the caller to
 * refuse.  Complains and returns false if there is none, or several.  Either way, release
 * @chosen with search_release().
 */
bool choose_dump(struct recording *recording, const char *path, struct search *chosen);

#endif
