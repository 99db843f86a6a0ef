/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_RESCUE_H
#define PTSNAP_RESCUE_H

int pts_rescue_init(void);
void pts_rescue_exit(void);
void pts_rescue(void);

#endif
