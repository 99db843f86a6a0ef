/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_EXPORT_PERFTASKS_H
#define PTSNAP_EXPORT_PERFTASKS_H

#include "export/perfdata.h"

/* The tasks' names, and the switches between them. */
void perftasks_write(struct perfdata *data);

#endif
