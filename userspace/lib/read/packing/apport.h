/* SPDX-License-Identifier: GPL-2.0 */
/* The .crash files of Ubuntu's apport, which hold a core as text. */
#ifndef PTSNAP_READ_PACKING_APPORT_H
#define PTSNAP_READ_PACKING_APPORT_H

#include "read/packing/source.h"

/* Whether a file with this @start is one of apport's reports. */
bool is_apport_report(struct bytes start);

/* Returns the source of the dump in the report @from, still compressed; or NULL if it has none. */
struct source *apport_open(struct source *from);

#endif
