/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_RECORD_PSB_H
#define PTSNAP_RECORD_PSB_H

#include "record/events.h"

bool pts_psb_is_due(const struct pts_events *events);
void pts_psb_request(struct pts_events *events);

#endif
