/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_INPUT_VMCORE_H
#define PTSNAP_INPUT_VMCORE_H

#include "recording.h"

/* Complains and returns false if the file cannot be opened as a kernel's dump. */
bool vmcore_read(struct recording *recording, int fd);

#endif
