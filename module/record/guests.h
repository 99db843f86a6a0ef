/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping the flow of KVM's guests out of the traces of the threads that run them. */
#ifndef PTSNAP_RECORD_GUESTS_H
#define PTSNAP_RECORD_GUESTS_H

int pts_guests_init(void);
void pts_guests_exit(void);

#endif
