/* SPDX-License-Identifier: GPL-2.0 */
/* Lending the PT unit of the recorded CPUs to somebody else. */
#ifndef PTSNAP_RECORD_LEND_H
#define PTSNAP_RECORD_LEND_H

int pts_lend(void);

#endif
