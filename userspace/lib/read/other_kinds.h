/* SPDX-License-Identifier: GPL-2.0 */
/* Files that people take for dumps, but that ptconvert cannot read: what each is, and what to do. */
#ifndef PTSNAP_READ_OTHER_KINDS_H
#define PTSNAP_READ_OTHER_KINDS_H

#include "base/bytes.h"

/* Returns the message for a file with this @start, if it is another tool's dump; or NULL. */
const char *other_kind_of_dump(struct bytes start);

/* Returns the message for the plain file @fd, which is no dump and is not of such a kind. */
const char *other_kind_of_file(int fd);

#endif
