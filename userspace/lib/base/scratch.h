/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BASE_SCRATCH_H
#define PTSNAP_BASE_SCRATCH_H

/* Where large temporary files go. */
const char *scratch_directory(void);

/* A private file there, with no name.  Returns -1 and sets errno on failure. */
int scratch_open(void);

#endif
