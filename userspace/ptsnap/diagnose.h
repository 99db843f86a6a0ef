/* SPDX-License-Identifier: GPL-2.0 */
/* Finding out why a recording cannot start. */
#ifndef PTSNAP_DIAGNOSE_H
#define PTSNAP_DIAGNOSE_H

#include "base/base.h"

/* Each returns a constant text that says what is wrong and how to mend it, or NULL. */
const char *diagnose_processor(void);
const char *diagnose_module(void);
const char *diagnose_permissions(bool all_cpus);

#endif
